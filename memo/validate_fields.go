package memo

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

func amount(key string, x float64) *InvalidError {
	switch {
	case x >= 0 && x <= maxNumber:
		return nil
	case math.IsNaN(x) || math.IsInf(x, 0):
		return invalid(key, fmt.Errorf("must be finite, not %g", x))
	case x < 0:
		return invalid(key, fmt.Errorf("must not be negative, but is %g", x))
	}
	return invalid(key, fmt.Errorf("%g is above the limit of %g", x, maxNumber))
}

var (
	pricesKeys   = keysOf[Prices]()
	usageKeys    = keysOf[Usage]()
	scanKeys     = keysOf[Scan]()
	errorKeys    = keysOf[Error]()
	accuracyKeys = keysOf[Accuracy]()
)

// amounts checks a struct's numbers, which are given in the order of its keys.
func amounts(keys []string, xs ...float64) *InvalidError {
	for i, x := range xs {
		if err := amount(keys[i], x); err != nil {
			return err
		}
	}
	return nil
}

func optionalAmount(key string, x *float64) *InvalidError {
	if x == nil {
		return nil
	}
	return amount(key, *x)
}

func milliseconds(key string, ms int64) *InvalidError {
	if ms > maxMS {
		return invalid(key, fmt.Errorf("%d is above the limit of %d", ms, int64(maxMS)))
	}
	return amount(key, float64(ms))
}

func width(ms int64) *InvalidError {
	if ms <= 0 {
		return invalid("width_ms", fmt.Errorf("must be positive, not %d", ms))
	}
	return milliseconds("width_ms", ms)
}

func oneOf[T ~string](key string, value T, allowed ...T) *InvalidError {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	return invalid(key, fmt.Errorf("must be one of %q, not %.80q", slices.Clone(allowed), value))
}

// forbid fails at key if the condition holds.
func forbid(condition bool, key, why string) *InvalidError {
	if condition {
		return invalid(key, errors.New(why))
	}
	return nil
}

func (v *validator) candidate(c *Candidate) *InvalidError {
	const (
		shareableOnly = `is for shareable candidates only ("keep": "evaluation" or "always")`
		viewOnly      = "is for shareable ingestion-time candidates only"
		alwaysOnly    = `is for "keep": "always" only`
	)
	u := &c.Usage
	err := cmp.Or(
		forbid(c.Timing == AtIngestion && c.Keep == KeepEvaluation, "keep", `"evaluation" is for query time only`),
		amounts(usageKeys, u.CPUOps, u.ScannedBytes, u.LatencyMS, u.WorkingBytes, u.Requests, u.StateBytes, u.DiskBytes,
			u.BuildCPUOps).under("usage"),
		v.ownResources(u.Resources).under("usage.resources"),
		forbid(u.BuildCPUOps > 0 && c.Keep != KeepAlways, "usage.build_cpu_ops", alwaysOnly),
		forbid(u.StateBytes > 0 && !c.Shareable(), "usage.state_bytes", shareableOnly),
		forbid(u.DiskBytes > 0 && c.Keep != KeepAlways, "usage.disk_bytes", alwaysOnly),
		forbid(c.Refresh != nil && !c.View(), "refresh", viewOnly),
		amount("compaction_ms", c.CompactionMS),
		forbid(c.CompactionMS > 0 && !c.View(), "compaction_ms", viewOnly),
		forbid(c.Panes != nil && c.Keep != KeepAlways, "panes", alwaysOnly),
		forbid(c.Error != nil && c.Stateless(), "error", "a stateless ingestion-time candidate cannot be approximate"),
		amount("readers.minimum_queries", float64(c.Readers.MinimumQueries)),
		forbid(c.Readers.MinimumQueries > 0 && !c.Shareable(), "readers.minimum_queries", shareableOnly),
		forbid(c.Readers.HighestShared && !c.Shareable(), "readers.highest_shared", shareableOnly),
		v.namedOutputs(&c.Readers).under("readers"),
		v.scan(c).under("scan"),
	)
	if r := c.Refresh; r != nil {
		err = cmp.Or(err, cmp.Or(width(r.WidthMS), milliseconds("phase_ms", r.PhaseMS)).under("refresh"))
	}
	if p := c.Panes; p != nil {
		err = cmp.Or(err, cmp.Or(width(p.WidthMS), amount("bytes_per_pane", p.BytesPerPane)).under("panes"))
	}
	if e := c.Error; e != nil {
		err = cmp.Or(err, cmp.Or(
			forbid(e.Kind == "", "kind", "must not be empty"),
			amounts(errorKeys[1:], e.Bound, e.FailureProbability),
			forbid(e.Bound >= 1, "bound", "must be below 1")).under("error"))
	}
	for i := 0; i < len(c.Inputs) && err == nil; i++ {
		if err = v.input(c, &c.Inputs[i]); err != nil {
			err = err.under(item("inputs", i))
		}
	}
	return err
}

func (v *validator) scan(c *Candidate) *InvalidError {
	s := c.Scan
	if s == nil {
		return nil
	}
	_, unknown := lookup(v.sources, "source", s.Source)
	return cmp.Or(
		forbid(c.Timing == AtIngestion, "", "a scan runs at query time"),
		forbid(len(c.Inputs) > 0, "", "a scan has no inputs"),
		forbid(c.Keep == KeepAlways, "", `a scan cannot have "keep": "always"`),
		unknown.under("source"),
		amounts(scanKeys[1:], s.CPUOpsPerS, s.ScannedBytesPerS, s.LatencyMSPerS))
}

func (v *validator) namedOutputs(r *Readers) *InvalidError {
	if len(r.AllowedOutputs) > 0 && !slices.Equal(r.AllowedOutputs, v.allowed) {
		for i, id := range r.AllowedOutputs {
			if _, err := lookup(v.outputs, "output", id); err != nil {
				return err.under(item("allowed_outputs", i))
			}
		}
		v.allowed = r.AllowedOutputs
	}
	for i, pair := range r.IncompatibleOutputs {
		for j, id := range pair {
			if _, err := lookup(v.outputs, "output", id); err != nil {
				return err.under(item(item("incompatible_outputs", i), j))
			}
		}
	}
	return nil
}

// input checks an input of reader, or an output if reader is nil.
func (v *validator) input(reader *Candidate, in *Input) *InvalidError {
	g, err := lookup(v.groups, "group", in.Group)
	if err != nil {
		return err.under("group")
	}
	v.reads.To = append(v.reads.To, g)
	group := &v.Groups[g]
	var windowed *Candidate
	for i, id := range in.From {
		position, err := v.candidateAt(id)
		if err != nil {
			return err.under(item("from", i))
		}
		if position < v.first[g] || position >= v.first[g+1] {
			next, _ := slices.BinarySearch(v.first, position+1)
			why := fmt.Errorf("%q is a candidate of group %q, not of %q", id, v.Groups[next-1].ID, in.Group)
			return invalid(item("from", i), why)
		}
		c := &group.Candidates[position-v.first[g]]
		if !reader.MayRead(c) {
			why := fmt.Errorf("timing forbids %s to read %q, %s", role(reader), id, role(c))
			return invalid(item("from", i), why)
		}
		if c.windowed() {
			windowed = c
		}
	}
	if w := in.Window; w != nil {
		return cmp.Or(width(w.WidthMS), milliseconds("offset_ms", w.OffsetMS)).under("window")
	}
	for _, c := range v.windowed[g] {
		if in.From == nil && c != nil && reader.MayRead(c) {
			windowed = c
		}
	}
	unproven := func(fact string) bool { return !slices.Contains(group.Facts, fact) }
	if windowed != nil && !slices.ContainsFunc(in.Needs, unproven) {
		const why = `a "window" is missing: %q may serve this input, and is a scan or a pane chain`
		return invalid("", fmt.Errorf(why, windowed.ID))
	}
	return nil
}

func role(c *Candidate) string {
	switch {
	case c == nil:
		return "an output"
	case c.View():
		return "a shareable ingestion-time candidate"
	case c.Stateless():
		return "a stateless ingestion-time candidate"
	}
	return "a query-time candidate"
}

func (v *validator) query(q *Query) *InvalidError {
	err := cmp.Or(
		q.Schedule.validate().under("schedule"),
		optionalAmount("max_latency_ms", q.MaxLatencyMS),
		forbid(len(q.Outputs) == 0, "outputs", "needs at least one output"))
	if a := q.Accuracy; a != nil {
		err = cmp.Or(err, amounts(accuracyKeys, a.MaxError, a.FailureProbability).under("accuracy"))
	}
	for i := 0; i < len(q.Outputs) && err == nil; i++ {
		if err = v.input(nil, &q.Outputs[i].Input); err != nil {
			err = err.under(item("outputs", i))
		}
	}
	return err
}

func (s *Schedule) validate() *InvalidError {
	kinds := 0
	for _, given := range []bool{s.EveryMS != 0, s.PerSecond != nil, s.Times != nil} {
		if given {
			kinds++
		}
	}
	return cmp.Or(
		forbid(kinds != 1, "", "needs exactly one of every_ms, per_second and times"),
		forbid(s.EveryMS == 0 && (s.PhaseMS != 0 || s.StepMS != 0 || s.SpanMS != 0),
			"", "phase_ms, step_ms and span_ms go with every_ms only"),
		forbid(s.SpanMS != 0 && s.StepMS == 0, "", errStepAndSpan.Error()),
		milliseconds("every_ms", s.EveryMS), milliseconds("phase_ms", s.PhaseMS),
		milliseconds("step_ms", s.StepMS), milliseconds("span_ms", s.SpanMS),
		optionalAmount("per_second", s.PerSecond), optionalAmount("times", s.Times))
}
