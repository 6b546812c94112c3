package formulation

import (
	"context"
	"math"

	"github.com/coplan/coplan/cost"
	"github.com/coplan/coplan/internal/dag"
	"github.com/coplan/coplan/lp"
)

// Duration is a variable that is at least some time. It counts in a unit of
// its own, so that rows are well scaled whether that is nanoseconds or hours.
type Duration struct {
	Var lp.Var
	// Unit is the variable's unit, and Most its upper bound, in ms.
	Unit, Most float64
}

// NewDuration returns a duration between least and most ms.
func (m *Model) NewDuration(name string, least, most float64) *Duration {
	unit := 1.0
	if most > 0 {
		unit = math.Ldexp(1, max(math.Ilogb(most)-7, -1000))
	}
	return &Duration{m.LP.Continuous(name, min(least, most)/unit, most/unit), unit, most}
}

// MS is the duration in ms.
func (d *Duration) MS() lp.Term { return d.Var.Times(d.Unit) }

// AtLeast adds the row d ≥ ms.
func (m *Model) AtLeast(name string, d *Duration, ms lp.Expr) {
	m.LP.GE(name, d.Var, ms.Times(1/d.Unit))
}

// While is d's value while a condition holds, and at most 0 otherwise.
func (d *Duration) While(condition lp.Var) lp.Expr {
	return lp.Sum(d.MS(), condition.Times(d.Most), lp.Const(-d.Most))
}

func (m *Model) addLimits(ctx context.Context) error {
	return Each(ctx, m.queries, func(q *Query) {
		if limit := m.LatencyLimit(q.ID); !math.IsInf(limit, 1) && m.slowestPlan(q) > limit {
			m.Latency(q)
		}
		m.limitError(q)
	})
}

// MostLatency is an upper bound on the query's latency in a legal plan.
func (m *Model) MostLatency(q *Query) float64 { return min(m.slowestPlan(q), m.LatencyLimit(q.ID)) }

func (m *Model) slowestPlan(q *Query) float64 {
	if q.slowest == 0 {
		compaction := 0.0
		q.slowest = q.most(func(r *Run) float64 {
			compaction = max(compaction, m.clip(r.CompactionMS))
			return m.mostDelay(r)
		})
		q.slowest = (q.slowest + compaction) * (1 + 1e-12)
	}
	return q.slowest
}

func (m *Model) mostDelay(r *Run) float64 {
	ms := m.clip(cost.Latency(r.Candidate.Candidate, r.BaseMS))
	for _, s := range r.Segments {
		ms += m.clip(cost.ScanLatency(r.Scan, s.MS))
	}
	return ms
}

func (m *Model) clip(ms float64) float64 {
	if m.opts.LongestMS > 0 {
		return min(ms, m.opts.LongestMS)
	}
	return ms
}

// most bounds the sum of a weight over the runs of any one plan of the query.
func (q *Query) most(weight func(*Run) float64) float64 {
	below := make([]float64, len(q.Vertices))
	var bySlot map[dag.Slot]float64
	// Summing over inputs counts a node twice where they meet again, and in a
	// deep graph very many times; a plan also has only one node in each slot.
	overSlots := math.Inf(1)
	if !q.Tree() {
		bySlot, overSlots = map[dag.Slot]float64{}, 0
	}
	for v, vertex := range q.Vertices {
		if r := q.runs[v]; r != nil {
			below[v] = weight(r)
			if at := (dag.Slot{Context: r.Context, Group: r.Group}); bySlot != nil && below[v] > bySlot[at] {
				overSlots, bySlot[at] = overSlots+below[v]-bySlot[at], below[v]
			}
		}
		for _, to := range q.Below(int32(v)) {
			if vertex.Port {
				below[v] = max(below[v], below[to])
			} else {
				below[v] += below[to]
			}
		}
	}
	return min(below[q.Root()], overSlots)
}

// Latency is row 7: the query's latency, within its limit.
//
//	limit ≥ L[q] ≥ Σ latency(c) D[q,κ,c] + Σ latency(s) D[q,s] + K[q]
//	K[q] ≥ compaction(m) D[q,m]
func (m *Model) Latency(q *Query) *Duration {
	if q.latency != nil {
		return q.latency
	}
	most := m.MostLatency(q)
	var total lp.Expr
	var compactions []lp.Term
	for v, r := range q.runs {
		switch {
		case r == nil:
		case r.CompactionMS > 0:
			compactions = append(compactions, q.depends[v].Times(m.capped(r.CompactionMS, most)))
		case !r.AtQuery():
		case !m.Plain || r.owner == nil:
			total = total.Plus(m.delay(r, q, q.depends[v], most))
		case r == r.owner:
			total = total.Plus(m.waitFor(q, r, q.depends[v]).MS())
		}
	}
	if len(compactions) > 0 {
		name := m.queryName("compaction", q)
		k := m.NewDuration(name, 0, most)
		for _, c := range compactions {
			m.AtLeast(name, k, lp.Sum(c))
		}
		total = total.Plus(k.MS())
	}
	name := m.queryName("latency", q)
	q.latency = m.NewDuration(name, 0, most)
	m.AtLeast(name, q.latency, total)
	return q.latency
}

// capped keeps a coefficient in scale: anything past the limit breaks it alike.
func (m *Model) capped(ms, most float64) float64 {
	if ms = m.clip(ms); ms <= most {
		return ms
	}
	if most == 0 {
		return 1
	}
	return min(ms, 2*most)
}

// delay is what the run adds to a latency of at most most, while on.
func (m *Model) delay(r *Run, q *Query, on lp.Var, most float64) lp.Expr {
	total := lp.Sum(on.Times(m.capped(cost.Latency(r.Candidate.Candidate, r.BaseMS), most)))
	user := 0
	for _, s := range r.Segments {
		for len(s.depends) > 1 && r.Users[user].Query != q {
			user++
		}
		total = total.Plus(s.depends[user].Times(m.capped(cost.ScanLatency(r.Scan, s.MS), most)))
	}
	return total
}

// waitFor is the plain model's latency through a shareable query-time run.
//
//	L[m] ≥ Σ latency(c) p[m,c],  T[q,m] ≥ L[m] − max L[m] (1 − a[q,m])
func (m *Model) waitFor(q *Query, r *Run, depends lp.Var) *Duration {
	if r.latency == nil {
		var total lp.Expr
		byGroup, most := map[int32]float64{}, 0.0
		for _, member := range r.members {
			total = total.Plus(m.delay(member, nil, member.on, math.Inf(1)))
			if ms := m.mostDelay(member); ms > byGroup[member.Group] {
				most, byGroup[member.Group] = most+ms-byGroup[member.Group], ms
			}
		}
		name := m.RunName("context_latency", r, nil)
		r.latency = m.NewDuration(name, 0, most*(1+1e-12))
		m.AtLeast(name, r.latency, total)
	}
	name := m.RunName("waits", r, q)
	wait := m.NewDuration(name, 0, min(r.latency.Most, m.MostLatency(q)))
	m.LP.GE(name, lp.Sum(wait.MS()).Times(1/r.latency.Unit), r.latency.While(depends).Times(1/r.latency.Unit))
	return wait
}

// MostHeld is an upper bound on [Model.HeldFor].
func (m *Model) MostHeld(r *Run) float64 {
	if r.owner != nil {
		r = r.owner
	}
	most := 0.0
	for _, u := range r.Users {
		most = max(most, m.MostLatency(u.Query))
	}
	return most
}

// HeldFor is how long a query-time run holds its memory, if it runs: until the
// slowest query that depends on its context is done.
//
//	H[m] ≥ L[q] − max L[q] (1 − a[q,m])
func (m *Model) HeldFor(r *Run) *Duration {
	if r.owner == nil || len(r.owner.Users) == 1 {
		return m.Latency(r.Users[0].Query)
	}
	if r = r.owner; r.slowest == nil {
		latencies := make([]lp.Expr, len(r.Users))
		for i, u := range r.Users {
			latencies[i] = m.Latency(u.Query).While(m.Depends(u))
		}
		name := m.RunName("slowest_reader", r, nil)
		r.slowest = m.NewDuration(name, 0, m.MostHeld(r))
		for _, latency := range latencies {
			m.AtLeast(name, r.slowest, latency)
		}
	}
	return r.slowest
}
