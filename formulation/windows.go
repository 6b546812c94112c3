package formulation

import (
	"cmp"
	"maps"
	"slices"

	"github.com/coplan/coplan/cost"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/memo"
)

// ask is a window that a query needs while a condition holds. At most one ask of
// one asker holds, among those for one node or one source.
type ask struct {
	window memo.Window
	when   lp.Var
	asker  int32
	query  *query
}

func (m *Model) ask(n *Node, a ask) {
	n.asks = append(n.asks, a)
	n.widest = n.widest.Union(a.window)
	n.narrowestMS = min(cmp.Or(n.narrowestMS, a.window.WidthMS), a.window.WidthMS)
	if n.Candidate.Scan != nil {
		m.scans[n.Candidate.Source] = append(m.scans[n.Candidate.Source], a)
	}
}

// newAskers returns the first of n new numbers, none of them 0.
func (m *Model) newAskers(n int) int32 {
	m.askers += int32(n)
	return m.askers - int32(n) + 1
}

// asksOf returns the asks of some of a node's users.
func (n *Node) asksOf(users []user) (asks []ask) {
	for _, u := range users {
		first, _ := slices.BinarySearchFunc(n.asks, u.query.firstAsker, func(a ask, asker int32) int {
			return cmp.Compare(a.query.firstAsker, asker)
		})
		for i := first; i < len(n.asks) && n.asks[i].query == u.query; i++ {
			asks = append(asks, n.asks[i])
		}
	}
	return asks
}

func farEnd(a ask) int64  { return a.window.FarMS() }
func nearEnd(a ask) int64 { return a.window.OffsetMS }

// above is how far the greatest amount among the asks that hold is above a floor, or 0.
//
//	v[level] ≥ Σ of one asker's asks at that level or above,  v[level] ≥ v[next level]
func (m *Model) above(name string, floor int64, asks []ask, amount func(ask) int64) lp.Expr {
	asks = slices.DeleteFunc(slices.Clone(asks), func(a ask) bool { return amount(a) <= floor })
	slices.SortStableFunc(asks, func(a, b ask) int {
		return cmp.Or(cmp.Compare(a.asker, b.asker), cmp.Compare(amount(b), amount(a)))
	})
	var demands []lp.Demand
	var held lp.Expr
	for i, a := range asks {
		var when lp.Linear = a.when
		if i > 0 && asks[i-1].asker == a.asker {
			when = held.Plus(a.when)
		}
		held = lp.Sum(when)
		if i+1 == len(asks) || asks[i+1].asker != a.asker || amount(asks[i+1]) != amount(a) {
			demands = append(demands, lp.Demand{When: when, Level: float64(amount(a) - floor)})
		}
	}
	return m.thresholds(name, demands).Cost(func(level float64) float64 { return level })
}

func least(asks []ask, amount func(ask) int64) int64 {
	return amount(slices.MinFunc(asks, func(a, b ask) int { return cmp.Compare(amount(a), amount(b)) }))
}

// hull is the window of row 10: from the least near end to the greatest far end of
// the asks that hold. on is 1 if any does.
//
//	W ≥ greatest far − least near,  W ≥ Σ width × ask, over one asker's
func (m *Model) hull(name string, asks []ask, on lp.Var) *duration {
	backwards := func(a ask) int64 { return -nearEnd(a) }
	leastFar, greatestNear := least(asks, farEnd), -least(asks, backwards)
	length := lp.Sum(
		on.Times(float64(leastFar-greatestNear)),
		m.above(name, leastFar, asks, farEnd),
		m.above(name, -greatestNear, asks, backwards),
	)
	if leastFar >= greatestNear {
		return &duration{length, widest(asks)}
	}
	// Windows that need not overlap give on a negative weight, and the row alone a weak relaxation.
	times := []lp.Expr{length}
	position := map[int32]int{}
	for _, a := range asks {
		if position[a.asker] == 0 {
			position[a.asker] = len(times)
			times = append(times, lp.Expr{})
		}
		i := position[a.asker]
		times[i] = times[i].Plus(a.when.Times(float64(a.window.WidthMS)))
	}
	return m.longest(name, widest(asks), times...)
}

// widest is the width of the union of all the asks, in ms.
func widest(asks []ask) float64 {
	var all memo.Window
	for _, a := range asks {
		all = all.Union(a.window)
	}
	return float64(all.WidthMS)
}

// windowWhile is a scan's window in ms while a condition holds, else 0. The
// condition holds if one of some users depends on the scan. They pay for the
// whole window, whoever asked for it.
//
//	W[users] ≥ W of their own asks,  W[users] ≥ W − max W (on − condition)
func (n *Node) windowWhile(name string, condition lp.Var, users []user, atLeast ...lp.Expr) lp.Expr {
	m := n.model
	if n.narrowestMS == n.widest.WidthMS {
		return lp.Sum(condition.Times(float64(n.narrowestMS)))
	}
	if n.window == nil {
		n.window = m.hull(m.nodeName("scan_window", nil, n), n.asks, n.On())
	}
	if len(users) == len(n.users) {
		return n.window.ms
	}
	own := m.hull(name, n.asksOf(users), m.anyOf(name, dependencies(users)))
	return m.longest(name, n.window.most, append(atLeast, own.ms, n.window.while(condition, n.On()))...).ms
}

// ScannedMS is a scan's window in ms, times its executions per second.
func (n *Node) ScannedMS() (total lp.Expr) {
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
// longest span of a range query that depends on it.
func (n *Node) Panes() lp.Expr {
	m, panes := n.model, n.Candidate.Panes
	name := m.nodeName("pane_retention", nil, n)
	count := func(a ask) int64 { return cost.PaneCount(panes, farEnd(a)) }
	fewest := least(n.asks, count)
	var spans []lp.Demand
	for _, u := range n.users {
		if span := m.index.Queries[u.query.ID].Schedule.SpanMS; span > 0 {
			spans = append(spans, lp.Demand{When: u.depends(), Level: float64(cost.PaneCount(panes, span))})
		}
	}
	return lp.Sum(
		n.On().Times(float64(fewest)),
		m.above(name, fewest, n.asks, count),
		m.thresholds(name, spans).Cost(func(level float64) float64 { return level }),
	)
}

// Sources lists the positions of the sources that may be scanned.
func (m *Model) Sources() []int32 { return slices.Sorted(maps.Keys(m.scans)) }

// RetainedMS is how far back the scans of a source reach.
func (m *Model) RetainedMS(source int32) lp.Expr {
	return m.above(m.name("raw_retention", m.index.Sources[source].ID), 0, m.scans[source], farEnd)
}
