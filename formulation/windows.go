package formulation

import (
	"cmp"
	"slices"

	"github.com/coplan/coplan/cost"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/memo"
)

// request is a window that a query needs while a condition holds. Among those for
// one node or one source, at most one request of a clique holds.
type request struct {
	window memo.Window
	when   lp.Var
	clique int32
	query  *query
}

func (m *Model) request(n *Node, r request) {
	n.requests = append(n.requests, r)
	n.widest = n.widest.Union(r.window)
	n.narrowestMS = min(cmp.Or(n.narrowestMS, r.window.WidthMS), r.window.WidthMS)
	if n.Candidate.Scan != nil {
		m.scans[n.Candidate.Source] = append(m.scans[n.Candidate.Source], r)
	}
}

// newCliques returns the first of n new numbers, none of them 0.
func (m *Model) newCliques(n int) int32 {
	m.cliques += int32(n)
	return m.cliques - int32(n) + 1
}

// requestsOf returns the requests of some of a node's users.
func (n *Node) requestsOf(users []user) (requests []request) {
	for _, u := range users {
		first, _ := slices.BinarySearchFunc(n.requests, u.query.firstClique, func(r request, clique int32) int {
			return cmp.Compare(r.query.firstClique, clique)
		})
		for i := first; i < len(n.requests) && n.requests[i].query == u.query; i++ {
			requests = append(requests, n.requests[i])
		}
	}
	return requests
}

func farEnd(r request) int64  { return r.window.FarMS() }
func nearEnd(r request) int64 { return r.window.OffsetMS }

// excess is how far the greatest amount among the requests that hold is above a floor, or 0.
//
//	v[level] ≥ Σ of a clique's requests at that level or above,  v[level] ≥ v[next level]
func (m *Model) excess(name string, floor int64, requests []request, amount func(request) int64) lp.Expr {
	requests = slices.DeleteFunc(slices.Clone(requests), func(r request) bool { return amount(r) <= floor })
	slices.SortStableFunc(requests, func(r, s request) int {
		return cmp.Or(cmp.Compare(r.clique, s.clique), cmp.Compare(amount(s), amount(r)))
	})
	var demands []lp.Demand
	var held lp.Expr
	for i, r := range requests {
		var when lp.Linear = r.when
		if i > 0 && requests[i-1].clique == r.clique {
			when = held.Plus(r.when)
		}
		held = lp.Sum(when)
		endsLevel := i+1 == len(requests) || requests[i+1].clique != r.clique || amount(requests[i+1]) != amount(r)
		if endsLevel {
			demands = append(demands, lp.Demand{When: when, Level: float64(amount(r) - floor), Exclusive: true})
		}
	}
	return m.greatest(name, demands)
}

func least(requests []request, amount func(request) int64) int64 {
	return amount(slices.MinFunc(requests, func(r, s request) int { return cmp.Compare(amount(r), amount(s)) }))
}

// hull is the window of row 10: from the least near end to the greatest far end of
// the requests that hold. on is 1 if any does.
//
//	W ≥ greatest far − least near,  W ≥ Σ width × request, over a clique
func (m *Model) hull(name string, requests []request, on lp.Var) *duration {
	backwards := func(r request) int64 { return -nearEnd(r) }
	leastFar, greatestNear := least(requests, farEnd), -least(requests, backwards)
	length := lp.Sum(
		on.Times(float64(leastFar-greatestNear)),
		m.excess(name, leastFar, requests, farEnd),
		m.excess(name, -greatestNear, requests, backwards),
	)
	if leastFar >= greatestNear {
		return &duration{length, widest(requests)}
	}
	// Windows that need not overlap give on a negative weight, and the row alone a weak relaxation.
	var widths multimap[int32, lp.Term]
	for _, r := range requests {
		widths.add(r.clique, r.when.Times(float64(r.window.WidthMS)))
	}
	return m.longest(name, widest(requests), append([]lp.Expr{length}, widths.sums()...)...)
}

// widest is the width of the union of all the requests, in ms.
func widest(requests []request) float64 {
	var all memo.Window
	for _, r := range requests {
		all = all.Union(r.window)
	}
	return float64(all.WidthMS)
}

// windowWhile is a scan's window in ms while a condition holds, else 0. The
// condition holds if one of some users depends on the scan. They pay for the
// whole window, whoever asked for it.
//
//	W[users] ≥ W of their own requests,  W[users] ≥ W − max W (on − condition)
func (n *Node) windowWhile(name string, condition lp.Var, users []user, atLeast ...lp.Expr) lp.Expr {
	m := n.model
	if n.narrowestMS == n.widest.WidthMS {
		return lp.Sum(condition.Times(float64(n.narrowestMS)))
	}
	whole := n.scanWindow()
	if len(users) == len(n.users) {
		return whole.ms
	}
	own := m.hull(name, n.requestsOf(users), m.anyOf(name, dependencies(users)))
	return m.longest(name, whole.most, append(atLeast, own.ms, m.while(whole, condition, n.On()))...).ms
}

// scanWindow is W: the hull of all the requests that hold.
func (n *Node) scanWindow() *duration {
	if n.window == nil {
		n.window = n.model.hull(n.model.nodeName("scan_window", nil, n), n.requests, n.On())
	}
	return n.window
}

// ScannedMS is a scan's window in ms, times its executions per second. It is 0 for any other node.
func (n *Node) ScannedMS() (total lp.Expr) {
	if n.Candidate.Scan == nil {
		return total
	}
	name := n.model.nodeName("scanned", nil, n)
	var faster []lp.Expr
	for _, l := range n.rateLevels() {
		if l.fastest {
			faster = nil
		}
		window := n.windowWhile(name, l.reached, l.users, faster...)
		faster = []lp.Expr{window}
		total = total.Plus(window.Times(l.perSecond))
	}
	return total
}

// Panes is how many panes a chain keeps: for its furthest reader, and for the
// longest span of a range query that depends on it. It is 0 for any other node.
func (n *Node) Panes() lp.Expr {
	m, panes := n.model, n.Candidate.Panes
	if panes == nil {
		return lp.Expr{}
	}
	name := m.nodeName("pane_retention", nil, n)
	count := func(r request) int64 { return cost.PaneCount(panes, farEnd(r)) }
	fewest := least(n.requests, count)
	var spans []lp.Demand
	for _, u := range n.users {
		if span := m.index.Queries[u.query.ID].Schedule.SpanMS; span > 0 {
			spans = append(spans, lp.Demand{When: u.depends(), Level: float64(cost.PaneCount(panes, span))})
		}
	}
	return lp.Sum(
		n.On().Times(float64(fewest)),
		m.excess(name, fewest, n.requests, count),
		m.greatest(name, spans),
	)
}

// RetainedMS is at least how far back the scans reach of the source at a position in the memo.
func (m *Model) RetainedMS(source int32) lp.Expr {
	return m.excess(m.name("raw_retention", m.index.Sources[source].ID), 0, m.scans[source], farEnd)
}
