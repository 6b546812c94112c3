package memo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/coplan/coplan/internal/digraph"
	"github.com/coplan/coplan/internal/suggest"
)

var (
	errTooManyCandidates = fmt.Errorf("more than %d candidates, which is the limit", maxCandidates)
	errStepAndSpan       = errors.New("a range query needs both step_ms and span_ms")
)

// Validate returns an [InvalidError] for the first thing wrong with the memo.
// A valid memo may still have no legal plan.
func (m *Memo) Validate() error {
	if _, err := m.validate(context.Background()); err != nil {
		return err
	}
	return nil
}

// member is a candidate and the position of its group.
type member struct {
	*Candidate
	group int32
}

type validator struct {
	*Memo
	// These number the ids in their order, as an Index does. all lists the candidates.
	sources, groups, candidates, queries, outputs map[string]int32
	all                                           []member
	// resources has the built-in ones, and those of the candidates checked so far.
	resources map[string]bool
	// reads has an edge for each input checked so far, from its reader's group to its own.
	reads digraph.Graph
	// component has the strongly connected component of each group.
	component []int32
	// allowed is the last list of allowed outputs that was checked. Neighbours often repeat it.
	allowed []string
}

// validate stops between its checks once ctx has ended.
func (m *Memo) validate(ctx context.Context) (*validator, *InvalidError) {
	if m == nil {
		return nil, invalid("", errors.New("the memo is nil"))
	}
	candidates := 0
	for i := range m.Groups {
		candidates += len(m.Groups[i].Candidates)
	}
	v := &validator{
		Memo:       m,
		sources:    make(map[string]int32, len(m.Sources)),
		groups:     make(map[string]int32, len(m.Groups)),
		queries:    make(map[string]int32, len(m.Queries)),
		outputs:    make(map[string]int32, len(m.Queries)),
		candidates: make(map[string]int32, min(candidates, maxCandidates)),
		all:        make([]member, 0, min(candidates, maxCandidates)),
		resources:  map[string]bool{MemoryBytes: true, DiskBytes: true, Cores: true},
		reads:      digraph.Graph{First: make([]int32, len(m.Groups)+1)},
	}
	for _, check := range []func() *InvalidError{v.header, v.ids, v.members, v.limits, v.objective, v.constraints, v.depth} {
		if err := check(); err != nil || ctx.Err() != nil {
			return nil, err
		}
	}
	return v, nil
}

func (v *validator) header() *InvalidError {
	if v.CostModel < 0 || v.CostModel > 3 {
		return invalid("cost_model", fmt.Errorf("%w %d: there are models 1, 2 and 3", ErrUnsupportedCostModel, v.CostModel))
	}
	if len(v.Queries) > maxQueries {
		return invalid("queries", fmt.Errorf("more than %d queries, which is the limit", maxQueries))
	}
	if v.HorizonS > 0 && v.HorizonS < minHorizonS {
		return invalid("horizon_s", errors.New("must be at least a millisecond"))
	}
	p := v.Prices
	return cmp.Or(
		amount("horizon_s", v.HorizonS),
		oneOf("error_budget", v.ErrorBudget, EqualShares, Sum),
		amount("cpu_ops_per_core_second", v.CPUOpsPerCoreSecond),
		forbid(v.CPUOpsPerCoreSecond > 0 && v.CPUOpsPerCoreSecond < 1/maxNumber, "cpu_ops_per_core_second", "is too near 0"),
		amounts(pricesKeys, p.CPUOp, p.ScannedByte, p.MemoryByteSecond, p.DiskByteSecond, p.Request,
			p.ProvisionedMemoryByteSecond, p.ProvisionedCoreSecond).under("prices"))
}

func declare(known map[string]int32, kind, id string) *InvalidError {
	if id == "" {
		return invalid("id", fmt.Errorf("the %s id is empty", kind))
	}
	before := len(known)
	known[id] = int32(before)
	if len(known) == before {
		return invalid("id", fmt.Errorf("duplicate %s id %q", kind, id))
	}
	return nil
}

func lookup[T int32 | bool](known map[string]T, kind, id string) (T, *InvalidError) {
	value, ok := known[id]
	if !ok {
		hint := suggest.Hint(id, slices.Sorted(maps.Keys(known)))
		return value, invalid("", fmt.Errorf("there is no %s %q%s", kind, id, hint))
	}
	return value, nil
}

func (v *validator) ids() *InvalidError {
	for i, s := range v.Sources {
		err := cmp.Or(
			declare(v.sources, "source", s.ID),
			amount("bytes_per_second", s.BytesPerSecond),
			oneOf("storage", s.Storage, Memory, Disk))
		if err != nil {
			return err.under(item("sources", i))
		}
	}
	for i := range v.Groups {
		g := &v.Groups[i]
		if err := declare(v.groups, "group", g.ID); err != nil {
			return err.under(item("groups", i))
		}
		if len(v.candidates)+len(g.Candidates) > maxCandidates {
			return invalid("groups", errTooManyCandidates)
		}
		for j := range g.Candidates {
			c := &g.Candidates[j]
			v.all = append(v.all, member{c, int32(i)})
			err := cmp.Or(
				declare(v.candidates, "candidate", c.ID),
				oneOf("timing", c.Timing, AtQuery, AtIngestion),
				oneOf("keep", c.Keep, KeepNone, KeepEvaluation, KeepAlways))
			if err != nil {
				return err.under(item("candidates", j)).under(item("groups", i))
			}
		}
	}
	for i, q := range v.Queries {
		if err := declare(v.queries, "query", q.ID); err != nil {
			return err.under(item("queries", i))
		}
		for j, o := range q.Outputs {
			if err := declare(v.outputs, "output", o.ID); err != nil {
				return err.under(item("outputs", j)).under(item("queries", i))
			}
		}
	}
	return nil
}

func (v *validator) members() *InvalidError {
	for i := range v.Groups {
		for j := range v.Groups[i].Candidates {
			c := &v.Groups[i].Candidates[j]
			if err := v.candidate(c); err != nil {
				return err.of("candidate", c.ID).under(item("candidates", j)).under(item("groups", i))
			}
		}
		v.reads.First[i+1] = int32(len(v.reads.To))
	}
	for i := range v.Queries {
		if err := v.query(&v.Queries[i]); err != nil {
			return err.of("query", v.Queries[i].ID).under(item("queries", i))
		}
	}
	return nil
}

// depth finds the cycles, and holds them and the chains of groups within their limits.
func (v *validator) depth() *InvalidError {
	var sizes []int32
	v.component, sizes = v.reads.Components()
	depths, onCycles := make([]int32, len(sizes)), 0
	for _, g := range digraph.Sorted(v.component, sizes) {
		own := v.component[g]
		for _, read := range v.reads.Below(g) {
			if below := v.component[read]; below != own {
				depths[own] = max(depths[own], depths[below]+1)
			}
		}
		if sizes[own] > 1 {
			onCycles++
		}
		switch {
		case depths[own] >= maxDepth:
			return invalid(item("groups", int(g)), fmt.Errorf("a chain of more than %d groups, which is the limit", maxDepth))
		case onCycles > maxOnCycles:
			return invalid(item("groups", int(g)), fmt.Errorf("more than %d groups lie on cycles, which is the limit", maxOnCycles))
		}
	}
	return nil
}
