package lagrange

import "math"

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
	value, smooth, reduced []float64
	// price is by edge.
	price []float64
	// moved and weights follow members, which are of one level.
	members        []int32
	moved, weights []float64
}

func (w *scratch) fit(q *query) {
	if n := len(q.Vertices); n > len(w.value) {
		w.value = make([]float64, n)
		w.smooth = make([]float64, n)
		w.reduced = make([]float64, n)
	}
	if n := len(q.To); n > len(w.price) {
		w.price = make([]float64, n)
	}
}

// ascend prices a query's edges at some multipliers, and finds its cheapest tree.
func (d *dual) ascend(q *query, multipliers []float64, s *soft, w *scratch) {
	w.fit(q)
	charge, sum := d.charge, 0.0
	for k := q.start; k < q.end; k++ {
		if d.lowest[k] {
			sum = 0
		}
		sum += multipliers[k]
		charge[k] = sum
	}
	values, smooths, to, uses := w.value, w.smooth, q.To, q.uses
	e, u := int32(0), int32(0)
	for v := range q.Vertices {
		value, smooth, end := 0.0, 0.0, q.First[v+1]
		if !q.Vertices[v].Port {
			for ; e < end; e++ {
				value += values[to[e]]
				smooth += smooths[to[e]]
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

// descend follows ascend. It works out the reduced cost of each vertex and entry,
// and replaces each edge's price with its reduced cost.
func (d *dual) descend(q *query, s *soft, w *scratch) {
	vertices, entries, to := w.reduced[:len(q.Vertices)], d.reduced, q.To
	for v := range vertices {
		vertices[v] = inf
	}
	for k := q.start; k < q.end; k++ {
		entries[k] = inf
	}
	vertices[q.Root()] = 0
	for v := q.Root(); v >= 0; v-- {
		if !q.Vertices[v].Port {
			for _, port := range q.Below(v) {
				vertices[port] = s.min(vertices[port], vertices[v])
			}
			continue
		}
		above := vertices[v] - w.smooth[v]
		for e := q.First[v]; e < q.First[v+1]; e++ {
			reduced := above + w.price[e] + w.smooth[to[e]]
			w.price[e] = reduced
			vertices[to[e]] = s.min(vertices[to[e]], reduced)
			for _, k := range q.usesOf(e) {
				entries[k] = s.min(entries[k], reduced)
			}
		}
	}
	// Whoever takes a level takes those below it.
	for k := q.end - 1; k > q.start; k-- {
		if !d.lowest[k] {
			entries[k-1] = s.min(entries[k-1], entries[k])
		}
	}
}
