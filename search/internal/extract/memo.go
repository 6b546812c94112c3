package extract

import (
	"context"
	"slices"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/cost"
	"github.com/coplan/coplan/internal/digraph"
	"github.com/coplan/coplan/internal/work"
	"github.com/coplan/coplan/plan"
	"github.com/coplan/coplan/search/internal/edgecost"
)

// Memo is a memo's own AND-OR graph, for the plans that give each input one candidate in every context.
// It needs no space, and so stays small however shareable results nest. Its costs are estimates.
type Memo struct {
	checker *check.Checker
	queries []int32
	// from leads from each input to its candidates, less those that have no tree or could close a cycle.
	from digraph.Graph
	// order lists the inputs that the queries reach, producers first, and cheapest has the candidate of each one's cheapest tree.
	order, cheapest []int32
	runs            []memoRun
	// classOf is by query, and rates by class: the queries of one class share executions. typical is their mean rate.
	classOf []int32
	rates   []float64
	typical float64
	// most and weights are as in sums. A candidate's weights count once, if it runs at all.
	most    []float64
	weights [][]edgecost.Weight
}

// memoRun is a candidate.
type memoRun struct {
	in []int32
	// standing is its cost per second, and execution that of each.
	standing, execution float64
	// twin is, for a plain candidate, a shareable one of its group with the same inputs; or -1.
	twin               int32
	shareable, atQuery bool
}

// NewMemo returns the graph of some queries, or nil if one has no tree.
func NewMemo(ctx context.Context, checker *check.Checker, queries []int32) (*Memo, error) {
	rows, err := edgecost.New(ctx, &contexts.Space{Checker: checker, Index: checker.Index})
	if err != nil {
		return nil, err
	}
	m := &Memo{checker: checker, queries: queries, most: rows.Most}
	classes := map[cost.Demand]int32{}
	for _, q := range queries {
		demand := checker.Objective.Demand(int(q))
		if _, ok := classes[demand]; !ok {
			classes[demand], m.rates = int32(len(m.rates)), append(m.rates, demand.PerSecond)
		}
		m.classOf, m.typical = append(m.classOf, classes[demand]), m.typical+demand.PerSecond/float64(len(queries))
	}
	m.addRuns(rows)
	m.findTrees()
	reached := make([]bool, len(m.cheapest))
	for _, q := range queries {
		if slices.ContainsFunc(checker.Index.Outputs[q], func(input int32) bool { return m.cheapest[input] < 0 }) {
			return nil, nil
		}
		m.reach(checker.Index.Outputs[q], reached)
	}
	return m, work.Spend(ctx, ticksPerCandidate*len(m.runs))
}

func (m *Memo) addRuns(rows *edgecost.Table) {
	ix, objective := m.checker.Index, m.checker.Objective
	m.runs = make([]memoRun, len(ix.Candidates))
	if len(m.most) > 1 {
		m.weights = make([][]edgecost.Weight, len(m.runs))
	}
	loads := make([]cost.Load, len(ix.Groups))
	for _, in := range ix.Inputs {
		loads[in.Group].Window = loads[in.Group].Window.Union(in.Window)
	}
	for k := range int32(len(m.runs)) {
		c := &ix.Candidates[k]
		load := loads[c.Group]
		run := memoRun{in: c.In, standing: objective.Charge(c.Candidate, load).Total(), twin: -1, shareable: c.Shareable(), atQuery: c.AtQuery()}
		load.PerSecond = 1
		run.execution = objective.Charge(c.Candidate, load).Total() - run.standing
		m.runs[k], load.PerSecond = run, m.typical
		for _, limit := range m.checker.LimitsOn(c.Candidate) {
			if use := m.checker.Limits[limit].Formula.Charge(c.Candidate, load).Total(); use > 0 {
				m.weights[k] = append(m.weights[k], edgecost.Weight{Meter: int32(limit + 1), Amount: use})
			}
		}
	}
	for _, s := range rows.Switches {
		m.weights[s.Candidate] = append(m.weights[s.Candidate], s.Weights...)
	}
	for g := range ix.Groups {
		m.pairTwins(ix.First[g], ix.First[g+1])
	}
}

// pairTwins takes the candidates of a group.
func (m *Memo) pairTwins(first, end int32) {
	if !slices.ContainsFunc(m.runs[first:end], func(r memoRun) bool { return r.shareable }) {
		return
	}
	var sorted []int32
	for k := first; k < end; k++ {
		sorted = append(sorted, k)
	}
	slices.SortStableFunc(sorted, func(a, b int32) int { return slices.Compare(m.runs[a].in, m.runs[b].in) })
	for i := 1; i < len(sorted); i++ {
		plain, shared := sorted[i-1], sorted[i]
		if m.runs[plain].shareable {
			plain, shared = shared, plain
		}
		if a, b := &m.runs[plain], &m.runs[shared]; !a.shareable && b.shareable && slices.Equal(a.in, b.in) {
			a.twin = shared
		}
	}
}

// price is the cost of a candidate for a typical query.
func (m *Memo) price(candidate int32) float64 {
	return m.runs[candidate].standing + m.runs[candidate].execution*m.typical
}

// doubtful reports whether a rule that no sum stands for may speak against a candidate.
func (m *Memo) doubtful(candidate int32) bool {
	c := &m.checker.Index.Candidates[candidate]
	return c.Error != nil || c.Readers.AllowedOutputs != nil || c.Incompatible != nil
}

// findTrees sets cheapest and from. A tree shares, or takes a candidate that is doubtful or in a constraint, only where it must.
func (m *Memo) findTrees() {
	ix, inputs := m.checker.Index, int32(len(m.checker.Index.Inputs))
	g := digraph.Graph{First: []int32{0}}
	for _, in := range ix.Inputs {
		for _, candidate := range in.From {
			g.To = append(g.To, inputs+candidate)
		}
		g.First = append(g.First, int32(len(g.To)))
	}
	prices := make([]float64, len(m.runs))
	for k, run := range m.runs {
		g.To = append(g.To, run.in...)
		g.First = append(g.First, int32(len(g.To)))
		if prices[k] = m.price(int32(k)); run.shareable || m.doubtful(int32(k)) {
			prices[k] = lastResort * max(prices[k], 1/lastResort)
		}
	}
	for _, constraint := range m.checker.Constraints {
		for _, term := range constraint.Terms {
			prices[term.Candidate] = lastResort * max(m.price(term.Candidate), 1/lastResort)
		}
	}
	value, rank := make([]float64, len(g.First)), make([]int, len(g.First))
	trees := digraph.NewAndOr(g, func(v int32) bool { return v < inputs })
	for at, v := range trees.Settle(func(_, edge int32) float64 { return prices[g.To[edge]-inputs] }, value) {
		rank[v] = at + 1
	}
	m.cheapest, m.from.First = slices.Repeat([]int32{-1}, int(inputs)), []int32{0}
	for input := range inputs {
		for _, run := range g.Below(input) {
			candidate, earlier := run-inputs, rank[run] > 0 && rank[run] < rank[input]
			if earlier && m.cheapest[input] < 0 && value[run]+prices[candidate] <= value[input] {
				m.cheapest[input] = candidate
			} else if rank[run] == 0 || !earlier && ix.Candidates[candidate].OnCycle || m.doubtful(candidate) {
				continue
			}
			m.from.To = append(m.from.To, candidate)
		}
		m.from.First = append(m.from.First, int32(len(m.from.To)))
	}
}

func (m *Memo) reach(inputs []int32, reached []bool) {
	for _, input := range inputs {
		if !reached[input] {
			reached[input] = true
			for _, candidate := range m.from.Below(input) {
				m.reach(m.runs[candidate].in, reached)
			}
			m.order = append(m.order, input)
		}
	}
}

// Trees is the plan of each input's cheapest tree. It may be illegal, or nil.
func (m *Memo) Trees(ctx context.Context) *check.Plan { return m.plan(ctx, m.cheapest) }

// plan checks and costs some choices. The inputs of a slot must read one candidate: the first has its way, if
// the others allow that. Where they do not, it tries again with what they have in common.
func (m *Memo) plan(ctx context.Context, choices []int32) *check.Plan {
	ix, picked, clashing := m.checker.Index, plan.Choices{}, map[plan.Slot][]int32{}
	forbids := func(input, candidate int32) bool {
		_, allowed := slices.BinarySearch(ix.Inputs[input].From, candidate)
		return !allowed
	}
	clashes := true
	var read func(k plan.ContextID, inputs []int32)
	read = func(k plan.ContextID, inputs []int32) {
		for _, input := range inputs {
			slot := plan.Slot{Context: k, Group: ix.Inputs[input].Group}
			if candidate, done := picked[slot]; done {
				if forbids(input, candidate) && !slices.Contains(clashing[slot], input) {
					clashing[slot], clashes = append(clashing[slot], input), true
				}
				continue
			}
			unfit := func(candidate int32) bool {
				return slices.ContainsFunc(clashing[slot], func(other int32) bool { return forbids(other, candidate) })
			}
			candidate := choices[input]
			for others := m.from.Below(input); len(others) > 0 && unfit(candidate); others = others[1:] {
				candidate = others[0]
			}
			picked[slot] = candidate
			read(k.Home(ix, candidate), m.runs[candidate].in)
		}
	}
	for try := 0; clashes && try < clashTries; try++ {
		clashes = false
		clear(picked)
		for _, q := range m.queries {
			read(plan.QueryContext(q), ix.Outputs[q])
		}
		work.Owe(ctx, ticksPerSlot*len(picked))
	}
	found, _ := m.checker.Plan(m.queries, picked.Choose) // nil if it is not well formed
	return found
}
