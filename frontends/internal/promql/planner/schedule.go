package planner

import (
	"hash/crc32"
	"math/bits"
	"slices"

	"github.com/coplan/coplan/frontends/internal/promql/workload"
	"github.com/coplan/coplan/memo"
)

// query is a workload's query with its place in time.
type query struct {
	*workload.Query
	index    int
	schedule memo.Schedule
	// batch numbers its schedule group: the queries that run at the same instants.
	batch int
	// Its evaluations fall on multiples of grid after origin; a grid of 0 is none.
	grid, origin int64
	// shard is 0 unless the workload has clocksPerShard clocks or more.
	shard uint32
	// writes is the positions of the rules of its group, by the metric they write.
	writes map[string][]int
	root   *term
}

func (q *query) output() string { return q.ID + ".out" }

// Queries on different clocks can share nothing, yet each clock adds candidates to
// the groups that it has in common with the others. Giving each shard of clocks
// its own groups keeps a thousand copies of one rule group from taking quadratic time.
const clocksPerShard = 128

type tick struct{ every, phase int64 }

// schedule gives each query its memo schedule. A clock of unknown phase gets a
// phase of its own, a few milliseconds, which keeps it out of step with the others.
func (b *builder) schedule(all []*workload.Query) {
	var clocks buckets[string, *query]
	writes := map[string]map[string][]int{}
	taken := map[tick]bool{}
	for i, source := range all {
		q, s := &query{Query: source, index: i}, source.Schedule
		b.queries = append(b.queries, q)
		q.noteWrites(writes)
		q.schedule = memo.Schedule{EveryMS: s.Every.Milliseconds(), StepMS: s.Step.Milliseconds(),
			SpanMS: s.Span.Milliseconds()}
		switch {
		case s.Every == 0 && s.PerSecond > 0:
			q.schedule = memo.PerSecond(s.Evaluations())
		case s.Every == 0:
			q.schedule = memo.Times(s.Times)
		case s.Clock == "":
			q.schedule.PhaseMS = s.Phase.Milliseconds() % q.schedule.EveryMS
			q.grid = gcd(q.schedule.EveryMS, q.schedule.StepMS, q.schedule.PhaseMS)
			taken[tick{q.schedule.EveryMS, q.schedule.PhaseMS}] = true
		default:
			clocks.add(s.Clock, q)
		}
	}
	phase := int64(0)
	// The number of shards is a power of two, so that it seldom changes, and with it the ids.
	shards := uint32(1) << bits.Len(uint(len(clocks.keys)/clocksPerShard))
	for clock, members := range clocks.all {
		phase++
		for _, q := range members {
			q.shard = crc32.ChecksumIEEE([]byte(clock)) % shards
			q.runAt(phase, taken)
		}
		for _, q := range members {
			taken[tick{q.schedule.EveryMS, q.schedule.PhaseMS}] = true
		}
	}
	b.numberBatches()
}

// runAt sets the phase, or where that is taken, gives up being in step with anything.
func (q *query) runAt(phase int64, taken map[tick]bool) {
	s := &q.schedule
	if taken[tick{s.EveryMS, phase % s.EveryMS}] {
		*s = memo.PerSecond(1000 / float64(s.EveryMS) * float64(1+s.SpanMS/max(1, s.StepMS)))
		return
	}
	s.PhaseMS, q.origin, q.grid = phase%s.EveryMS, phase, gcd(s.EveryMS, s.StepMS)
}

func (b *builder) numberBatches() {
	batches := map[[4]int64]int{}
	for _, q := range b.queries {
		key := [4]int64{q.schedule.EveryMS, q.schedule.PhaseMS, q.schedule.StepMS, -1}
		if q.schedule.PerSecond != nil {
			key[3] = int64(q.index)
		}
		if _, ok := batches[key]; !ok {
			batches[key] = len(batches)
		}
		q.batch = batches[key]
	}
}

func (q *query) noteWrites(byGroup map[string]map[string][]int) {
	names := map[workload.Kind][]string{workload.Recording: {q.Name},
		workload.Alerting: {"ALERTS", "ALERTS_FOR_STATE"}}[q.Kind]
	if names == nil {
		return
	}
	key := q.Origin.GroupKey
	if byGroup[key] == nil {
		byGroup[key] = map[string][]int{}
	}
	q.writes = byGroup[key]
	for _, name := range names {
		q.writes[name] = append(q.writes[name], q.Origin.Position)
	}
}

// writesOf counts the rules of the query's group that may write what the selector
// reads: those that run before the query, and the others.
func (q *query) writesOf(selector workload.Selector) (before, after int) {
	count := func(positions []int) {
		n, _ := slices.BinarySearch(positions, q.Origin.Position)
		before, after = before+n, after+len(positions)-n
	}
	if name := selector.Metric(); name != "" {
		count(q.writes[name])
		return before, after
	}
	for name, positions := range q.writes {
		if selector.MatchesName(name) {
			count(positions)
		}
	}
	return before, after
}

// inStep reports whether a query of each set runs at the same instants.
func (b *builder) inStep(x, y queries) bool {
	batches := map[int]bool{}
	for _, q := range x {
		batches[b.queries[q].batch] = true
	}
	return slices.ContainsFunc(y, func(q int) bool { return batches[b.queries[q].batch] })
}

func gcd(values ...int64) int64 {
	var g int64
	for _, v := range values {
		for v != 0 {
			g, v = v, g%v
		}
	}
	return g
}
