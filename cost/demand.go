package cost

import (
	"cmp"

	"github.com/coplan/coplan/memo"
)

// Demand is how often a query runs.
type Demand struct {
	// Group numbers the schedule group: queries that run at the same instants.
	Group     int
	PerSecond float64
}

// workload is what all formulas of a memo have in common.
type workload struct {
	demands []Demand
	// perSecond is the sum over all queries.
	perSecond                float64
	opsPerCore, requestPrice float64
	deployed                 map[string]bool
}

func newWorkload(m *memo.Memo) *workload {
	w := &workload{
		opsPerCore:   cmp.Or(m.CPUOpsPerCoreSecond, memo.DefaultCPUOpsPerCoreSecond),
		requestPrice: m.Prices.Request,
		deployed:     make(map[string]bool, len(m.Deployed)),
	}
	for _, id := range m.Deployed {
		w.deployed[id] = true
	}
	groups := map[instants]int{}
	for q := range m.Queries {
		at, perSecond := schedule(m, q)
		if _, ok := groups[at]; !ok {
			groups[at] = len(groups)
		}
		w.demands = append(w.demands, Demand{groups[at], perSecond})
		w.perSecond += perSecond
	}
	return w
}

// instants is the key of a schedule group. Without an interval, the phase tells
// a query with a rate of its own from the batch of those that run a number of times.
type instants struct{ every, phase, step int64 }

func schedule(m *memo.Memo, query int) (at instants, perSecond float64) {
	s := &m.Queries[query].Schedule
	switch {
	case s.PerSecond != nil:
		return instants{phase: int64(query) + 1}, *s.PerSecond
	case s.Times != nil:
		return instants{}, *s.Times / cmp.Or(m.HorizonS, memo.DefaultHorizonS)
	}
	steps := int64(1)
	if s.StepMS > 0 {
		steps += s.SpanMS / s.StepMS
	}
	return instants{s.EveryMS, s.PhaseMS % s.EveryMS, s.StepMS}, float64(steps) * 1000 / float64(s.EveryMS)
}
