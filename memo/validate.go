package memo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"

	"github.com/coplan/coplan/internal/digraph"
	"github.com/coplan/coplan/internal/par"
	"github.com/coplan/coplan/internal/suggest"
)

var (
	errTooManyCandidates = fmt.Errorf("more than %d candidates, which is the limit", maxCandidates)
	errStepAndSpan       = errors.New("a range query needs both step_ms and span_ms")
)

// Validate returns an [InvalidError] for the first thing wrong with the memo.
// A valid memo may still have no legal plan.
func (m *Memo) Validate() error {
	if _, err := m.validate(onAllThreads()); err != nil {
		return err
	}
	return nil
}

func onAllThreads() context.Context {
	return par.WithThreads(context.Background(), runtime.GOMAXPROCS(0))
}

type validator struct {
	*Memo
	// These number the ids in their order, as an Index does.
	sources, groups, queries, outputs map[string]int32
	// candidates waits for their numbers, which another thread may be writing. Those of group g start at first[g].
	candidates func() (map[string]int32, *InvalidError)
	first      []int32
	// windowed has, by group, a scan or a pane chain of each timing, or nil.
	windowed [][2]*Candidate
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
	v := &validator{
		Memo:      m,
		sources:   make(map[string]int32, len(m.Sources)),
		groups:    make(map[string]int32, len(m.Groups)),
		queries:   make(map[string]int32, len(m.Queries)),
		outputs:   make(map[string]int32, len(m.Queries)),
		first:     make([]int32, len(m.Groups)+1),
		windowed:  make([][2]*Candidate, len(m.Groups)),
		resources: map[string]bool{MemoryBytes: true, DiskBytes: true, Cores: true},
		reads:     digraph.Graph{First: make([]int32, len(m.Groups)+1)},
	}
	v.candidates = sync.OnceValues(v.candidateIDs)
	if err := v.header(); err != nil {
		return nil, err
	}
	var ofIDs, ofCandidates, ofRest *InvalidError
	stopped := par.Do(ctx, func() { _, ofCandidates = v.candidates() }, func() {
		ofIDs = v.ids()
		for _, check := range []func() *InvalidError{v.members, v.limits, v.objective, v.constraints, v.depth} {
			if ofIDs == nil && ofRest == nil && ctx.Err() == nil {
				ofRest = check()
			}
		}
	})
	if err := cmp.Or(ofIDs, ofCandidates, ofRest); err != nil || stopped != nil {
		return nil, err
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
	for g := range v.Groups {
		if int(v.first[g])+len(v.Groups[g].Candidates) > maxCandidates {
			return invalid("groups", errTooManyCandidates)
		}
		v.first[g+1] = v.first[g] + int32(len(v.Groups[g].Candidates))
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

// candidateIDs also checks the words that say who may read a candidate.
func (v *validator) candidateIDs() (map[string]int32, *InvalidError) {
	known := make(map[string]int32, v.first[len(v.Groups)])
	for i := range v.Groups {
		for j := range v.Groups[i].Candidates {
			c := &v.Groups[i].Candidates[j]
			err := cmp.Or(
				declare(known, "candidate", c.ID),
				oneOf("timing", c.Timing, AtQuery, AtIngestion),
				oneOf("keep", c.Keep, KeepNone, KeepEvaluation, KeepAlways))
			if err != nil {
				return nil, err.under(item("candidates", j)).under(item("groups", i))
			}
		}
	}
	return known, nil
}

// candidateAt returns the position of a candidate.
func (v *validator) candidateAt(id string) (int32, *InvalidError) {
	known, err := v.candidates()
	if err != nil {
		return 0, invalid("", err.Err) // validate reports the fault in its own place
	}
	return lookup(known, "candidate", id)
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
		if err := declare(v.groups, "group", v.Groups[i].ID); err != nil {
			return err.under(item("groups", i))
		}
		for j := range v.Groups[i].Candidates {
			if c := &v.Groups[i].Candidates[j]; c.windowed() && c.Timing == AtIngestion {
				v.windowed[i][0] = c
			} else if c.windowed() {
				v.windowed[i][1] = c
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
