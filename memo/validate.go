package memo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/coplan/coplan/internal/suggest"
)

var (
	errTooManyCandidates = fmt.Errorf("more than %d candidates, which is the limit", maxCandidates)
	errStepAndSpan       = errors.New("a range query needs both step_ms and span_ms")
)

// Validate returns an [InvalidError] for the first thing wrong with the memo.
// A valid memo may still have no legal plan.
func (m *Memo) Validate() error {
	if err := m.validate(context.Background()); err != nil {
		return err
	}
	return nil
}

// member is a candidate and the position of its group.
type member struct {
	*Candidate
	group int
}

type validator struct {
	*Memo
	sources, groups, queries, outputs map[string]int
	candidates                        map[string]member
	// resources has the built-in ones, and those of the candidates checked so far.
	resources map[string]bool
	// reads has the group of each input checked so far, and firstRead where each
	// group's own inputs start in it.
	reads, firstRead []int
	// allowed is the last list of allowed outputs that was checked. Neighbours often repeat it.
	allowed []string
}

// validate stops between its checks once ctx has ended.
func (m *Memo) validate(ctx context.Context) *InvalidError {
	if m == nil {
		return invalid("", errors.New("the memo is nil"))
	}
	candidates := 0
	for i := range m.Groups {
		candidates += len(m.Groups[i].Candidates)
	}
	v := validator{
		Memo:       m,
		sources:    make(map[string]int, len(m.Sources)),
		groups:     make(map[string]int, len(m.Groups)),
		queries:    make(map[string]int, len(m.Queries)),
		outputs:    make(map[string]int, len(m.Queries)),
		candidates: make(map[string]member, min(candidates, maxCandidates)),
		resources:  map[string]bool{MemoryBytes: true, DiskBytes: true, Cores: true},
		firstRead:  make([]int, len(m.Groups)),
	}
	for _, check := range []func() *InvalidError{v.header, v.ids, v.members, v.limits, v.objective, v.acyclic} {
		if err := check(); err != nil || ctx.Err() != nil {
			return err
		}
	}
	return nil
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
		amount("cpu_ops_per_core_second", v.CPUOpsPerCoreSecond),
		forbid(v.CPUOpsPerCoreSecond > 0 && v.CPUOpsPerCoreSecond < 1/maxNumber, "cpu_ops_per_core_second", "is too near 0"),
		amounts(pricesKeys, p.CPUOp, p.ScannedByte, p.MemoryByteSecond, p.DiskByteSecond, p.Request,
			p.ProvisionedMemoryByteSecond, p.ProvisionedCoreSecond).under("prices"))
}

func declare[T any](known map[string]T, kind, id string, value T) *InvalidError {
	if id == "" {
		return invalid("id", fmt.Errorf("the %s id is empty", kind))
	}
	before := len(known)
	known[id] = value
	if len(known) == before {
		return invalid("id", fmt.Errorf("duplicate %s id %q", kind, id))
	}
	return nil
}

func lookup[T any](known map[string]T, kind, id string) (T, *InvalidError) {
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
			declare(v.sources, "source", s.ID, i),
			amount("bytes_per_second", s.BytesPerSecond),
			oneOf("storage", s.Storage, Memory, Disk))
		if err != nil {
			return err.under(item("sources", i))
		}
	}
	for i := range v.Groups {
		g := &v.Groups[i]
		if err := declare(v.groups, "group", g.ID, i); err != nil {
			return err.under(item("groups", i))
		}
		if len(v.candidates)+len(g.Candidates) > maxCandidates {
			return invalid("groups", errTooManyCandidates)
		}
		for j := range g.Candidates {
			c := &g.Candidates[j]
			err := cmp.Or(
				declare(v.candidates, "candidate", c.ID, member{c, i}),
				oneOf("timing", c.Timing, AtQuery, AtIngestion),
				oneOf("keep", c.Keep, KeepNone, KeepEvaluation, KeepAlways))
			if err != nil {
				return err.under(item("candidates", j)).under(item("groups", i))
			}
		}
	}
	for i, q := range v.Queries {
		if err := declare(v.queries, "query", q.ID, i); err != nil {
			return err.under(item("queries", i))
		}
		for j, o := range q.Outputs {
			if err := declare(v.outputs, "output", o.ID, i); err != nil {
				return err.under(item("outputs", j)).under(item("queries", i))
			}
		}
	}
	return nil
}

func (v *validator) members() *InvalidError {
	for i := range v.Groups {
		v.firstRead[i] = len(v.reads)
		for j := range v.Groups[i].Candidates {
			c := &v.Groups[i].Candidates[j]
			if err := v.candidate(c); err != nil {
				return err.of("candidate", c.ID).under(item("candidates", j)).under(item("groups", i))
			}
		}
	}
	for i := range v.Queries {
		if err := v.query(&v.Queries[i]); err != nil {
			return err.of("query", v.Queries[i].ID).under(item("queries", i))
		}
	}
	return nil
}

// acyclic also holds the depth within its limit.
func (v *validator) acyclic() *InvalidError {
	const open = -1
	depth := make([]int, len(v.Groups))
	var trail []string
	tooDeep := func(g int) *InvalidError {
		return invalid(item("groups", g), fmt.Errorf("a chain of more than %d groups, which is the limit", maxDepth))
	}
	var visit func(g int) *InvalidError
	visit = func(g int) *InvalidError {
		if depth[g] > 0 {
			return nil
		}
		if len(trail) >= maxDepth {
			return tooDeep(g)
		}
		depth[g] = open
		trail = append(trail, v.Groups[g].ID)
		below := 0
		reads := v.reads[v.firstRead[g]:]
		for i := range v.Groups[g].Candidates {
			for j := range v.Groups[g].Candidates[i].Inputs {
				h := reads[0]
				reads = reads[1:]
				if depth[h] == open {
					cycle := trail[slices.Index(trail, v.Groups[h].ID):]
					err := invalid("group", fmt.Errorf("the groups form a cycle: %s", cycleText(cycle)))
					return err.under(item("inputs", j)).under(item("candidates", i)).under(item("groups", g))
				}
				if err := visit(h); err != nil {
					return err
				}
				below = max(below, depth[h])
			}
		}
		if below >= maxDepth {
			return tooDeep(g)
		}
		depth[g] = below + 1
		trail = trail[:len(trail)-1]
		return nil
	}
	for g := range v.Groups {
		if err := visit(g); err != nil {
			return err
		}
	}
	return nil
}

func cycleText(ids []string) string {
	const shown = 20
	var text strings.Builder
	for _, id := range ids[:min(len(ids), shown)] {
		fmt.Fprintf(&text, "%q -> ", id)
	}
	if len(ids) > shown {
		fmt.Fprintf(&text, "(%d more) -> ", len(ids)-shown)
	}
	return fmt.Sprintf("%s%q", text.String(), ids[0])
}
