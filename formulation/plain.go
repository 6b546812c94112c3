package formulation

import (
	"context"
	"slices"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/dag"
	"github.com/coplan/coplan/lp"
)

// plain writes rows 1 to 6 with no strengthening.
type plain struct {
	*Model
	// wanted lists, for each pick, the runs that may read it; forced holds those
	// that an output may.
	wanted map[lp.Var][]lp.Var
	forced map[lp.Var]bool
	// inside lists the slots of each context.
	inside map[dag.Context][]*slot
}

func (m *Model) addPlain(ctx context.Context) error {
	b := plain{m, map[lp.Var][]lp.Var{}, map[lp.Var]bool{}, map[dag.Context][]*slot{}}
	steps := []func() error{
		func() error { return Each(ctx, m.slotList, b.addSlot) },
		func() error { return Each(ctx, m.Runs, b.addRun) },
		func() error { return Each(ctx, m.queries, b.serveOutputs) },
		func() error { return Each(ctx, m.Runs, b.requireInputs) },
		func() error { return Each(ctx, m.slotList, b.crossBoundaries) },
		func() error { return Each(ctx, m.slotList, b.noPhantomReads) },
		func() error { return Each(ctx, m.Runs, b.selectOnlyIfRead) },
		func() error { return Each(ctx, m.queries, b.reach) },
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (b *plain) addSlot(s *slot) {
	b.addPicks(s)
	b.oneCandidate(s)
	b.inside[s.Context] = append(b.inside[s.Context], s)
}

func (b *plain) addRun(r *Run) {
	if r.Shareable() {
		r.on = b.LP.Binary(b.RunName("x", r, nil))
	} else {
		r.on = b.slots[dag.Slot{Context: r.Context, Group: r.Group}].pick(r.Cand)
	}
}

// producers returns the picks that may serve an input in context k, and asks
// each for the input's window. reader is the zero Var for an output.
func (b *plain) producers(k dag.Context, input int32, reader lp.Var) lp.Expr {
	in := &b.Memo.Inputs[input]
	s := b.slots[dag.Slot{Context: k, Group: in.Group}]
	var sum lp.Expr
	for i, cand := range s.cands {
		if !in.Allows(cand) {
			continue
		}
		p := s.picks[i]
		if sum = sum.Plus(p); unset(reader) {
			b.forced[p] = true
		} else {
			b.wanted[p] = append(b.wanted[p], reader)
		}
		if r := b.runs[contexts.Place{Context: k.Home(b.Memo, cand), Cand: cand}]; r.Windowed() {
			if !unset(reader) {
				p = b.LP.AndAtLeast(b.RunName("asks", r, nil), reader, p)
			}
			r.Asks = append(r.Asks, Ask{Window: in.Window, When: p, asker: b.newAsker()})
		}
	}
	return sum
}

// serveOutputs is row 1: every output has a candidate.
//
//	Σ p[q,c] over c in from(output) = 1
func (b *plain) serveOutputs(q *Query) {
	for i, input := range b.Memo.Outputs[q.ID] {
		name := b.Name("serve_output", b.Memo.Queries[q.ID].Outputs[i].ID)
		b.LP.EQ(name, b.producers(dag.InQuery.Of(q.ID), input, lp.Var{}), lp.Const(1))
	}
}

// requireInputs is row 3: a candidate that runs has an allowed producer for each input.
//
//	Σ p[κ,c'] over c' in from(c,n) ≥ p[κ,c]
func (b *plain) requireInputs(r *Run) {
	for _, input := range slices.Compact(slices.Sorted(slices.Values(r.In))) {
		b.LP.GE(b.RunName("require_input", r, nil), b.producers(r.Context, input, r.on), r.on)
	}
}

// crossBoundaries is the lower half of row 5: what a context reads from outside runs.
//
//	p[κ,m] ≤ x[m],  p[m,c] ≤ p[refresh window of m, c]
func (b *plain) crossBoundaries(s *slot) {
	for i, cand := range s.cands {
		home := s.Context.Home(b.Memo, cand)
		if r := b.runs[contexts.Place{Context: home, Cand: cand}]; home != s.Context {
			b.LP.Implies(b.placeName("needs_producer", nil, s.Context, r.ID), s.picks[i], r.on)
			b.wanted[r.on] = append(b.wanted[r.on], s.picks[i])
			r.readers = append(r.readers, reader{s.Context, s.picks[i]})
		}
	}
}

// noPhantomReads is row 4: nothing is picked that nobody reads.
//
//	p[κ,c'] ≤ Σ p[κ,c] over the readers c of c'
func (b *plain) noPhantomReads(s *slot) {
	for i, p := range s.picks {
		if !b.forced[p] {
			b.LP.LE(b.placeName("is_read", nil, s.Context, b.Memo.Cands[s.cands[i]].ID), p, lp.SumOf(b.wanted[p]))
		}
	}
}

// selectOnlyIfRead is the upper half of row 5.
//
//	x[m] ≤ Σ p[κ,m]
func (b *plain) selectOnlyIfRead(r *Run) {
	if r.Shareable() {
		b.LP.LE(b.RunName("is_read", r, nil), r.on, lp.SumOf(b.wanted[r.on]))
	}
}

// reach is row 6: a query depends on the shareable candidates that it reads,
// and on those that they read. It depends on none that reads what it may not use.
//
//	a[q,c] = p[q,c] OR any AND(a[q,m], p[m,c]),  a[q,m] + p[m,c] ≤ 1 for unusable c
func (b *plain) reach(q *Query) {
	b.setGates(q)
	usable := map[int32]bool{}
	for _, v := range q.Vertices {
		if v.IsRun() {
			usable[v.ID] = true
		}
	}
	ways := map[int32][]lp.Linear{}
	enter := func(k dag.Context, a lp.Var) {
		for _, s := range b.inside[k] {
			for i, cand := range s.cands {
				switch c := &b.Memo.Cands[cand]; {
				case !usable[cand]:
					b.LP.LE(b.placeName("unusable", q, k, c.ID), a.Plus(s.picks[i]), lp.Const(1))
				case c.Shareable() && unset(a):
					ways[cand] = append(ways[cand], s.picks[i])
				case c.Shareable():
					ways[cand] = append(ways[cand], b.LP.And(b.placeName("via", q, k, c.ID), a, s.picks[i]))
				}
			}
		}
	}
	enter(dag.InQuery.Of(q.ID), lp.Var{})
	// A context may read more than this query's graph shows, so the order that
	// puts every reader first is that of the groups, not of the vertices.
	var shared []int32
	for v, r := range q.runs {
		if r != nil && r.Shareable() {
			shared = append(shared, int32(v))
		} else if r != nil && r.Context.Kind() == dag.InQuery {
			q.depends[v] = r.on
		}
	}
	slices.SortStableFunc(shared, func(v, w int32) int { return int(b.Memo.Height(q.runs[w].Group) - b.Memo.Height(q.runs[v].Group)) })
	for _, v := range shared {
		r := q.runs[v]
		q.depends[v] = b.LP.Or(b.RunName("a", r, q), ways[r.Cand]...)
		enter(r.Context, q.depends[v])
	}
}
