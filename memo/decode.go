package memo

import (
	"errors"
	"fmt"
	"slices"
)

var (
	memoShape      = shape{1, []string{"format", "cost_model", "horizon_s", "prices", "sources", "groups", "queries", "limits", "cpu_ops_per_core_second", "objective", "deployed", "label", "meta"}}
	pricesShape    = shape{0, []string{"cpu_op", "scanned_byte", "memory_byte_second", "disk_byte_second", "request", "provisioned_memory_byte_second", "provisioned_core_second"}}
	sourceShape    = shape{1, []string{"id", "bytes_per_second", "storage"}}
	groupShape     = shape{1, []string{"id", "candidates", "facts", "label", "meta"}}
	candidateShape = shape{1, []string{"id", "timing", "keep", "inputs", "usage", "refresh", "compaction_ms", "scan", "panes", "error", "readers", "label", "meta"}}
	inputShape     = shape{1, []string{"group", "from", "window", "unbounded", "needs"}}
	outputShape    = shape{2, append([]string{"id"}, inputShape.keys...)}
	windowShape    = shape{1, []string{"width_ms", "offset_ms"}}
	usageShape     = shape{0, []string{"cpu_ops", "scanned_bytes", "latency_ms", "working_bytes", "requests", "state_bytes", "disk_bytes", "build_cpu_ops", "resources"}}
	refreshShape   = shape{1, []string{"width_ms", "phase_ms"}}
	scanShape      = shape{1, []string{"source", "cpu_ops_per_s", "scanned_bytes_per_s", "latency_ms_per_s"}}
	panesShape     = shape{1, []string{"width_ms", "bytes_per_pane"}}
	errorShape     = shape{1, []string{"kind", "bound", "failure_probability"}}
	readersShape   = shape{0, []string{"minimum_queries", "highest_shared", "allowed_outputs", "incompatible_outputs"}}
	queryShape     = shape{3, []string{"id", "schedule", "outputs", "max_latency_ms", "accuracy", "label", "meta"}}
	accuracyShape  = shape{0, []string{"max_error", "failure_probability"}}
	scheduleShape  = shape{0, []string{"every_ms", "phase_ms", "step_ms", "span_ms", "per_second", "times"}}
)

// decoder reads the keys of a memo file. What needs more than one value to
// judge is left to Validate.
type decoder struct {
	scanner
	candidates int
}

func (d *decoder) memo() *Memo {
	var m Memo
	d.object(memoShape, func(key string) {
		switch key {
		case "format":
			d.peek()
			if at, format := d.pos, d.string(); format != Format {
				d.failAt(at, fmt.Errorf("is %.80q, but this version reads %q", format, Format))
			}
		case "cost_model":
			m.CostModel = int(d.whole(d.positive))
		case "horizon_s":
			m.HorizonS = d.positive()
		case "prices":
			p := &m.Prices
			d.numbers(pricesShape, &p.CPUOp, &p.ScannedByte, &p.MemoryByteSecond, &p.DiskByteSecond, &p.Request,
				&p.ProvisionedMemoryByteSecond, &p.ProvisionedCoreSecond)
		case "sources":
			m.Sources = list(&d.scanner, d.source)
		case "groups":
			m.Groups = list(&d.scanner, d.group)
		case "queries":
			m.Queries = list(&d.scanner, d.query)
		case "limits":
			m.Limits = d.named()
		case "cpu_ops_per_core_second":
			m.CPUOpsPerCoreSecond = d.positive()
		case "objective":
			m.Objective = d.choice()
		case "deployed":
			m.Deployed = d.wordList()
		case "label":
			m.Label = d.string()
		case "meta":
			m.Meta = d.raw()
		}
	})
	if d.peek(); d.pos < len(d.data) {
		d.unexpected("the end of the file")
	}
	return &m
}

// numbers reads an object of numbers into fields, which follow the shape's keys.
func (d *decoder) numbers(sh shape, fields ...*float64) {
	d.object(sh, func(key string) {
		for i, k := range sh.keys {
			if k == key {
				*fields[i] = d.number()
			}
		}
	})
}

func (d *decoder) usage(u *Usage) {
	fields := []*float64{
		&u.CPUOps, &u.ScannedBytes, &u.LatencyMS, &u.WorkingBytes, &u.Requests, &u.StateBytes, &u.DiskBytes, &u.BuildCPUOps,
	}
	d.object(usageShape, func(key string) {
		if key == "resources" {
			resources := Resources(d.named())
			u.Resources = &resources
			return
		}
		*fields[slices.Index(usageShape.keys, key)] = d.number()
	})
}

// named reads an object of numbers whose keys are the user's own.
func (d *decoder) named() map[string]float64 {
	amounts := map[string]float64{}
	d.sequence('{', '}', "an object", func() {
		d.peek()
		at := d.pos
		name := string(d.key())
		if _, twice := amounts[name]; twice {
			d.failAt(at, fmt.Errorf("key %q is given twice", name))
		}
		if d.err == nil {
			amounts[name] = d.number()
			d.err = d.err.under(entry(name))
		}
	})
	return amounts
}

// choice reads a word whose empty value would be taken for a missing key.
func (d *decoder) choice() string {
	d.peek()
	at, w := d.pos, d.word()
	if w == "" {
		d.failAt(at, errors.New("must not be empty"))
	}
	return w
}

func (d *decoder) wordList() []string { return list(&d.scanner, d.word) }

func (d *decoder) source() (s Source) {
	d.object(sourceShape, func(key string) {
		switch key {
		case "id":
			s.ID = d.word()
		case "bytes_per_second":
			s.BytesPerSecond = d.number()
		case "storage":
			s.Storage = Storage(d.choice())
		}
	})
	return s
}

func (d *decoder) group() (g Group) {
	d.object(groupShape, func(key string) {
		switch key {
		case "id":
			g.ID = d.word()
		case "candidates":
			g.Candidates = list(&d.scanner, d.candidate)
		case "facts":
			g.Facts = d.wordList()
		case "label":
			g.Label = d.string()
		case "meta":
			g.Meta = d.raw()
		}
	})
	return g
}

func (d *decoder) candidate() (c Candidate) {
	if d.candidates++; d.candidates > maxCandidates {
		d.failAt(d.pos, errTooManyCandidates)
	}
	d.object(candidateShape, func(key string) {
		switch key {
		case "id":
			c.ID = d.string()
		case "timing":
			c.Timing = Timing(d.choice())
		case "keep":
			c.Keep = Keep(d.choice())
		case "inputs":
			c.Inputs = list(&d.scanner, func() Input { return d.port(inputShape).Input })
		case "usage":
			d.usage(&c.Usage)
		case "refresh":
			c.Refresh = new(Refresh)
			c.Refresh.WidthMS, c.Refresh.PhaseMS = d.widthAndShift(refreshShape)
		case "compaction_ms":
			c.CompactionMS = d.number()
		case "scan":
			c.Scan = d.scan()
		case "panes":
			c.Panes = d.panes()
		case "error":
			c.Error = d.guarantee()
		case "readers":
			c.Readers = d.readers()
		case "label":
			c.Label = d.string()
		case "meta":
			c.Meta = d.raw()
		}
	})
	return c
}

func (d *decoder) port(sh shape) (o Output) {
	d.object(sh, func(key string) {
		switch key {
		case "id":
			o.ID = d.word()
		case "group":
			o.Group = d.word()
		case "from":
			o.From = d.wordList()
		case "window":
			o.Window = new(Window)
			o.Window.WidthMS, o.Window.OffsetMS = d.widthAndShift(windowShape)
		case "unbounded":
			o.Unbounded = d.wordList()
		case "needs":
			o.Needs = d.wordList()
		}
	})
	return o
}

func (d *decoder) widthAndShift(sh shape) (width, shift int64) {
	d.object(sh, func(key string) {
		if key == "width_ms" {
			width = d.integer()
		} else {
			shift = d.integer()
		}
	})
	return width, shift
}

func (d *decoder) scan() *Scan {
	var s Scan
	d.object(scanShape, func(key string) {
		switch key {
		case "source":
			s.Source = d.word()
		case "cpu_ops_per_s":
			s.CPUOpsPerS = d.number()
		case "scanned_bytes_per_s":
			s.ScannedBytesPerS = d.number()
		case "latency_ms_per_s":
			s.LatencyMSPerS = d.number()
		}
	})
	return &s
}

func (d *decoder) panes() *Panes {
	var p Panes
	d.object(panesShape, func(key string) {
		if key == "width_ms" {
			p.WidthMS = d.integer()
		} else {
			p.BytesPerPane = d.number()
		}
	})
	return &p
}

func (d *decoder) guarantee() *Error {
	var e Error
	d.object(errorShape, func(key string) {
		switch key {
		case "kind":
			e.Kind = d.word()
		case "bound":
			e.Bound = d.number()
		case "failure_probability":
			e.FailureProbability = d.number()
		}
	})
	return &e
}

func (d *decoder) readers() (r Readers) {
	d.object(readersShape, func(key string) {
		switch key {
		case "minimum_queries":
			r.MinimumQueries = int(d.integer())
		case "highest_shared":
			r.HighestShared = d.boolean()
		case "allowed_outputs":
			r.AllowedOutputs = d.wordList()
		case "incompatible_outputs":
			r.IncompatibleOutputs = list(&d.scanner, d.pair)
		}
	})
	return r
}

func (d *decoder) pair() [2]string {
	d.peek()
	at, ids := d.pos, d.wordList()
	if len(ids) != 2 {
		d.failAt(at, fmt.Errorf("must be a pair of output ids, not %d of them", len(ids)))
		return [2]string{}
	}
	return [2]string(ids)
}

func (d *decoder) optional() *float64 {
	x := d.number()
	return &x
}

func (d *decoder) query() (q Query) {
	d.object(queryShape, func(key string) {
		switch key {
		case "id":
			q.ID = d.string()
		case "schedule":
			q.Schedule = d.schedule()
		case "outputs":
			q.Outputs = list(&d.scanner, func() Output { return d.port(outputShape) })
		case "max_latency_ms":
			q.MaxLatencyMS = d.optional()
		case "accuracy":
			q.Accuracy = new(Accuracy)
			d.numbers(accuracyShape, &q.Accuracy.MaxError, &q.Accuracy.FailureProbability)
		case "label":
			q.Label = d.string()
		case "meta":
			q.Meta = d.raw()
		}
	})
	return q
}

func (d *decoder) schedule() (s Schedule) {
	d.peek()
	at, hasSpan := d.pos, false
	d.object(scheduleShape, func(key string) {
		switch key {
		case "every_ms":
			s.EveryMS = d.whole(d.positive)
		case "phase_ms":
			s.PhaseMS = d.integer()
		case "step_ms":
			s.StepMS = d.whole(d.positive)
		case "span_ms":
			s.SpanMS, hasSpan = d.integer(), true
		case "per_second":
			s.PerSecond = d.optional()
		case "times":
			s.Times = d.optional()
		}
	})
	if hasSpan != (s.StepMS > 0) {
		d.failAt(at, errStepAndSpan)
	}
	return s
}
