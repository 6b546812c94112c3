package formulation

import (
	"context"
	"slices"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/dag"
	"github.com/coplan/coplan/lp"
)

// mark identifies the variable that is 1 if an output depends on a run.
type mark struct {
	run    *Run
	output int32
}

// addReaderRules is row 9.
func (m *Model) addReaderRules(ctx context.Context) error {
	marks := map[mark]lp.Var{}
	err := Each(ctx, m.queries, func(q *Query) {
		for i := range m.Memo.Outputs[q.ID] {
			m.markOutput(q, i, marks)
		}
	})
	if err != nil {
		return err
	}
	m.requireCandidate()
	return Each(ctx, m.Runs, func(r *Run) {
		m.minimumQueries(r)
		m.highestShared(r)
		m.incompatibleOutputs(r, marks)
	})
}

func (m *Model) dependents(r *Run) lp.Expr {
	var count lp.Expr
	for _, u := range r.Users {
		count = count.Plus(m.Depends(u))
	}
	return count
}

// minimumQueries:  Σ a[q,m] ≥ k x[m]
func (m *Model) minimumQueries(r *Run) {
	if k := min(r.Readers.MinimumQueries, len(r.Users)+1); k > 1 {
		m.LP.GE(m.RunName("minimum_queries", r, nil), m.dependents(r), r.on.Times(float64(k)))
	}
}

// highestShared needs a reader with at most one query: any in a query's
// context, or one in a shared context that is lone.
//
//	x[m] ≤ Σ p[q,m] + Σ lone[m',m],  lone[m',m] ≤ p[m',m]
//	Σ a[q,m'] ≤ 1 + (n − 1) (1 − lone[m',m])
func (m *Model) highestShared(r *Run) {
	if !r.Readers.HighestShared {
		return
	}
	name := m.RunName("highest_shared", r, nil)
	var fit lp.Expr
	var crowded []*Run
	reads := map[*Run]lp.Expr{}
	for _, reader := range r.readers {
		owner := m.owner(reader.context)
		if owner == nil || len(owner.Users) == 1 {
			fit = fit.Plus(reader.reads)
			continue
		}
		if _, ok := reads[owner]; !ok {
			crowded = append(crowded, owner)
		}
		reads[owner] = reads[owner].Plus(reader.reads)
	}
	for _, owner := range crowded {
		lone, count, n := m.LP.Binary(name), m.dependents(owner), float64(len(owner.Users))
		m.LP.LE(name, lone, reads[owner])
		m.LP.LE(name, count.Plus(lone.Times(n-1)), lp.Const(n))
		fit = fit.Plus(lone)
		m.hints = append(m.hints, func(x lp.Point) {
			if x.Set(lone, 0); x.Value(reads[owner]) > 0.5 && x.Value(count) < 1.5 {
				x.Set(lone, 1)
			}
		})
	}
	m.LP.LE(name, r.on, fit)
}

// incompatibleOutputs:  o[r1,κ,c] + o[r2,κ,c] ≤ 1
func (m *Model) incompatibleOutputs(r *Run, marks map[mark]lp.Var) {
	for _, pair := range r.Clashes {
		if a, b := marks[mark{r, pair[0]}], marks[mark{r, pair[1]}]; !unset(a) && !unset(b) {
			m.LP.LE(m.RunName("incompatible_outputs", r, nil), a.Plus(b), lp.Const(1))
		}
	}
}

// markOutput follows one output down to the runs that have a rule about it,
// and keeps it off those that do not allow it.
//
//	o[r,κ,c'] ≥ o[r,κ,c] + p[κ,c'] − 1,  o[r,κ,c] = 0 where r is not allowed
func (m *Model) markOutput(q *Query, i int, marks map[mark]lp.Var) {
	output, name := m.Memo.Output(q.ID, i), m.Name("output_depends", m.Memo.Queries[q.ID].Outputs[i].ID)
	ruled := func(r *Run) bool {
		return r != nil && (!r.Allows(output) || slices.ContainsFunc(r.Clashes, func(pair [2]int32) bool { return slices.Contains(pair[:], output) }))
	}
	if !slices.ContainsFunc(q.runs, ruled) {
		return
	}
	leads := make([]bool, len(q.Vertices))
	for v := range q.Root() {
		leads[v] = ruled(q.runs[v]) || slices.ContainsFunc(q.Below(v), func(to int32) bool { return leads[to] })
	}
	whole := !m.Plain && len(m.Memo.Outputs[q.ID]) == 1 // then the output is the query
	above := make([][]lp.Linear, len(q.Vertices))
	top := slices.Index(q.Vertices, contexts.Vertex{Context: dag.InQuery.Of(q.ID), ID: m.Memo.Outputs[q.ID][i], Port: true})
	above[top] = []lp.Linear{lp.Const(1)}
	for v := int32(top); v >= 0; v-- {
		if !leads[v] || above[v] == nil && !whole {
			continue
		}
		o := q.depends[v]
		if !whole {
			o = m.LP.Continuous(name, 0, 1)
			m.passMark(name, q, v, o, above)
		}
		if r := q.runs[v]; ruled(r) {
			if marks[mark{r, output}] = o; !r.Allows(output) {
				m.LP.LE(m.RunName("allowed_outputs", r, q), o, lp.Const(0))
			}
		}
	}
}

func (m *Model) passMark(name string, q *Query, v int32, o lp.Var, above [][]lp.Linear) {
	for _, condition := range above[v] {
		m.LP.Implies(name, condition, o)
	}
	for e := q.First[v]; e < q.First[v+1]; e++ {
		var condition lp.Linear = o
		if !unset(q.gate[e]) {
			condition = lp.Sum(o, q.gate[e], lp.Const(-1))
		}
		above[q.To[e]] = append(above[q.To[e]], condition)
	}
}

// requireCandidate:  Σ D[q,κ,c] ≥ 1 for the candidate that must run
func (m *Model) requireCandidate() {
	if m.Require < 0 {
		return
	}
	var runs lp.Expr
	for _, r := range m.Runs {
		if r.Cand == m.Require && m.Plain {
			runs = runs.Plus(r.on)
		} else if r.Cand == m.Require {
			runs = runs.Plus(m.dependents(r))
		}
	}
	m.LP.GE(m.Name("required", m.Memo.Cands[m.Require].ID), runs, lp.Const(1))
}
