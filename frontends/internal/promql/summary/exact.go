package summary

import (
	"math"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/util/kahansum"

	"github.com/coplan/coplan/frontends/internal/promql/memstore"
)

// sum carries its rounding error along, as Prometheus's own does. If it counts, each sample weighs 1.
type sum struct {
	total, lost float64
	counts      bool
}

func (s *sum) Add(_ labels.Labels, points []memstore.Point) error {
	if s.counts {
		s.total += float64(len(points))
		return nil
	}
	for _, p := range points {
		s.total, s.lost = kahansum.Inc(p.F, s.total, s.lost)
	}
	return nil
}

func (s *sum) Merge(other State) error {
	o, ok := other.(*sum)
	if !ok || o.counts != s.counts {
		return errMismatch
	}
	s.total, s.lost = kahansum.Inc(o.total, s.total, s.lost+o.lost)
	return nil
}

func (s *sum) Value(string, int64, int64) (float64, bool) { return s.total + s.lost, true }

// extreme is a minimum or a maximum. It is NaN only if all its samples are.
type extreme struct {
	value float64
	max   bool
}

func (e *extreme) take(v float64) {
	if math.IsNaN(e.value) || e.max && v > e.value || !e.max && v < e.value {
		e.value = v
	}
}

func (e *extreme) Add(_ labels.Labels, points []memstore.Point) error {
	for _, p := range points {
		e.take(p.F)
	}
	return nil
}

func (e *extreme) Merge(other State) error {
	o, ok := other.(*extreme)
	if !ok {
		return errMismatch
	}
	e.take(o.value)
	return nil
}

func (e *extreme) Value(string, int64, int64) (float64, bool) { return e.value, true }

// counter is all that rate and increase need of one series.
type counter struct {
	n, firstAt, lastAt int64
	first, last        float64
	// dropped is the sum of the values from which the counter was reset.
	dropped float64
}

func (c *counter) append(later counter) {
	switch {
	case later.n == 0:
	case c.n == 0:
		*c = later
	default:
		if later.first < c.last {
			c.dropped += c.last
		}
		c.n, c.lastAt, c.last, c.dropped = c.n+later.n, later.lastAt, later.last, c.dropped+later.dropped
	}
}

func (c *counter) Add(_ labels.Labels, points []memstore.Point) error {
	for _, p := range points {
		c.append(counter{1, p.T, p.T, p.F, p.F, 0})
	}
	return nil
}

func (c *counter) Merge(other State) error {
	o, ok := other.(*counter)
	if !ok {
		return errMismatch
	}
	c.append(*o)
	return nil
}

// Value extrapolates as Prometheus does: to an edge of the window that is about
// one sample away, otherwise by half a sample, and never to below zero.
func (c *counter) Value(function string, from, to int64) (float64, bool) {
	if c.n < 2 {
		return 0, false
	}
	seconds := func(ms int64) float64 { return float64(ms) / 1000 }
	increase, covered := c.last-c.first+c.dropped, seconds(c.lastAt-c.firstAt)
	spacing := covered / float64(c.n-1)
	towards := func(edge float64) float64 {
		if edge >= spacing*1.1 {
			return spacing / 2
		}
		return edge
	}
	before, after := towards(seconds(c.firstAt-from)), towards(seconds(to-c.lastAt))
	if zero := covered * (c.first / increase); increase > 0 && c.first >= 0 && zero < before {
		before = zero
	}
	scale := (covered + before + after) / covered
	if function == "rate" {
		scale /= seconds(to - from)
	}
	return increase * scale, true
}
