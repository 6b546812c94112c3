package relax

import (
	"math"
)

// soft takes smoothed minima: −t log(exp(−a/t) + exp(−b/t)) at temperature t.
// The zero soft takes exact ones.
type soft struct{ t, perStep, reach float64 }

const (
	// Values further apart than softRange temperatures do not affect each other.
	softRange = 12
	softSteps = 512
)

var softTable = func() (table [softSteps + 2]float64) {
	for i := range softSteps {
		table[i] = math.Log1p(math.Exp(-float64(i)*softRange/softSteps)) - math.Log1p(math.Exp(-softRange))
	}
	return table
}()

func softAt(temperature float64) soft {
	return soft{temperature, softSteps / (softRange * temperature), softRange * temperature}
}

func (s *soft) min(a, b float64) float64 {
	if b < a {
		a, b = b, a
	}
	if d := b - a; d < s.reach {
		d *= s.perStep
		i := int(d)
		return a - s.t*(softTable[i]+(d-float64(i))*(softTable[i+1]-softTable[i]))
	}
	return a
}

// scratch is the working memory of one goroutine.
type scratch struct {
	// By vertex: its cheapest tree, exact and smoothed; and how much dearer the
	// whole plan gets by passing through it.
	value, smooth, slack []float64
	// price is by edge.
	price []float64
	// stakes and weights are by member of a level.
	stakes, weights []float64
}

func (w *scratch) fit(q *query) {
	if n := len(q.Vertices); n > len(w.value) {
		w.value, w.smooth, w.slack = make([]float64, n), make([]float64, n), make([]float64, n)
	}
	if n := len(q.To); n > len(w.price) {
		w.price = make([]float64, n)
	}
}

var inf = math.Inf(1)

// ascend prices a query's edges at some stakes, and finds its cheapest tree.
func (n *net) ascend(q *query, stakes []float64, s *soft, w *scratch) {
	w.fit(q)
	charge, sum := n.charge, 0.0
	for k := q.start; k < q.end; k++ {
		if n.lowest[k] {
			sum = 0
		}
		sum += stakes[k]
		charge[k] = sum
	}
	values, smooths, to, uses := w.value, w.smooth, q.To, q.uses
	e, u := int32(0), int32(0)
	for v := range q.Vertices {
		value, smooth, end := 0.0, 0.0, q.First[v+1]
		if !q.Vertices[v].Port {
			for ; e < end; e++ {
				value, smooth = value+values[to[e]], smooth+smooths[to[e]]
			}
			values[v], smooths[v] = value, smooth
			continue
		}
		value, smooth = inf, inf
		for ; e < end; e++ {
			price := q.own[e]
			for last := q.firstUse[e+1]; u < last; u++ {
				price += charge[uses[u]]
			}
			w.price[e] = price
			if here := price + values[to[e]]; here < value {
				value = here
			}
			smooth = s.min(smooth, price+smooths[to[e]])
		}
		values[v], smooths[v] = value, smooth
	}
	q.value, q.smooth = values[q.Root()], smooths[q.Root()]
}

// descend follows ascend. It works out the slack of each vertex and entry, and
// replaces each edge's price with its slack.
func (n *net) descend(q *query, s *soft, w *scratch) {
	slacks, entries, to := w.slack[:len(q.Vertices)], n.slack, q.To
	for v := range slacks {
		slacks[v] = inf
	}
	for k := q.start; k < q.end; k++ {
		entries[k] = inf
	}
	slacks[q.Root()] = 0
	for v := q.Root(); v >= 0; v-- {
		if !q.Vertices[v].Port {
			for _, port := range q.Below(v) {
				slacks[port] = s.min(slacks[port], slacks[v])
			}
			continue
		}
		above := slacks[v] - w.smooth[v]
		for e := q.First[v]; e < q.First[v+1]; e++ {
			slack := above + w.price[e] + w.smooth[to[e]]
			w.price[e], slacks[to[e]] = slack, s.min(slacks[to[e]], slack)
			for _, k := range q.usesOf(e) {
				entries[k] = s.min(entries[k], slack)
			}
		}
	}
	// Whoever takes a level takes those below it.
	for k := q.end - 1; k > q.start; k-- {
		if !n.lowest[k] {
			entries[k-1] = s.min(entries[k-1], entries[k])
		}
	}
}
