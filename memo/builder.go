package memo

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// Builder assembles a memo by reference, so that ids are written once.
//
//	b := memo.NewBuilder(prices)
//	samples := b.Group("samples").Add(scan)
//	p90 := b.Group("p90").Add(memo.Candidate{ID: "exact", Inputs: []memo.Input{samples.Last(time.Hour)}})
//	b.Query("q1", memo.Every(time.Minute), p90.Input()).Within(50 * time.Millisecond)
//	m, err := b.Build()
//
// Mistakes are reported by Build.
type Builder struct {
	memo   Memo
	groups map[string]int
}

// NewBuilder starts an empty memo.
func NewBuilder(prices Prices) *Builder {
	return &Builder{memo: Memo{Prices: prices}, groups: map[string]int{}}
}

// Source adds a source of raw data.
func (b *Builder) Source(s Source) { b.memo.Sources = append(b.memo.Sources, s) }

// Limit sets the most of a resource that a plan may use.
func (b *Builder) Limit(resource string, amount float64) {
	if b.memo.Limits == nil {
		b.memo.Limits = map[string]float64{}
	}
	b.memo.Limits[resource] = amount
}

// CostModel chooses cost model 1 (the default), 2 or 3.
func (b *Builder) CostModel(model int) { b.memo.CostModel = model }

// Minimize chooses cost model 3, with [WorstLatency], [MeanLatency] or a
// resource as its objective.
func (b *Builder) Minimize(objective string) {
	b.memo.CostModel = 3
	b.memo.Objective = objective
}

// ErrorBudget chooses the rule for accuracy.
func (b *Builder) ErrorBudget(rule ErrorBudget) { b.memo.ErrorBudget = rule }

// CoreSpeed sets how many CPU operations one core does in a second.
func (b *Builder) CoreSpeed(opsPerSecond float64) { b.memo.CPUOpsPerCoreSecond = opsPerSecond }

// Horizon sets the time over which building state, and queries that run a
// number of times, are spread.
func (b *Builder) Horizon(horizon time.Duration) { b.memo.HorizonS = horizon.Seconds() }

// Deployed records that the state of these candidates is already built.
func (b *Builder) Deployed(candidates ...string) {
	b.memo.Deployed = append(b.memo.Deployed, candidates...)
}

// Has reports whether the group exists yet.
func (b *Builder) Has(group string) bool {
	_, ok := b.groups[group]
	return ok
}

// Group returns the group with this id, adding it on first use.
func (b *Builder) Group(id string) GroupRef {
	if !b.Has(id) {
		b.groups[id] = len(b.memo.Groups)
		b.memo.Groups = append(b.memo.Groups, Group{ID: id})
	}
	return GroupRef{b, b.groups[id]}
}

// Query adds an exact query with no latency limit. A single output is named
// id.out; several are id.out0, id.out1 and so on.
func (b *Builder) Query(id string, schedule Schedule, outputs ...Input) QueryRef {
	q := Query{ID: id, Schedule: schedule}
	for i, in := range outputs {
		name := id + ".out"
		if len(outputs) > 1 {
			name = fmt.Sprint(name, i)
		}
		q.Outputs = append(q.Outputs, Output{name, in})
	}
	b.memo.Queries = append(b.memo.Queries, q)
	return QueryRef{b, len(b.memo.Queries) - 1}
}

// Build validates and returns the memo as it stands. The builder may go on.
func (b *Builder) Build() (*Memo, error) {
	m := b.memo
	m.Sources = slices.Clone(m.Sources)
	m.Groups = slices.Clone(m.Groups)
	m.Queries = slices.Clone(m.Queries)
	m.Limits = maps.Clone(m.Limits)
	m.Deployed = slices.Clone(m.Deployed)
	m.Constraints = slices.Clone(m.Constraints)
	if err := m.Validate(); err != nil {
		return nil, err
	}
	return &m, nil
}

// GroupRef is a group of a [Builder].
type GroupRef struct {
	b     *Builder
	index int
}

func (g GroupRef) group() *Group { return &g.b.memo.Groups[g.index] }

// Add adds ways to compute the group.
func (g GroupRef) Add(candidates ...Candidate) GroupRef {
	g.group().Candidates = append(g.group().Candidates, candidates...)
	return g
}

// Proves records facts about the group's result.
func (g GroupRef) Proves(facts ...string) GroupRef {
	g.group().Facts = append(g.group().Facts, facts...)
	return g
}

// Label describes the group to people.
func (g GroupRef) Label(text string) GroupRef {
	g.group().Label = text
	return g
}

// Input reads the group: from the named candidates, or with none named, from
// any that timing allows. For a list that may come out empty, use [Input.Only].
func (g GroupRef) Input(from ...string) Input { return Input{Group: g.group().ID, From: from} }

// Last is [GroupRef.Input] over the most recent data, in whole milliseconds.
func (g GroupRef) Last(width time.Duration, from ...string) Input {
	in := g.Input(from...)
	in.Window = &Window{WidthMS: width.Milliseconds()}
	return in
}

// QueryRef is a query of a [Builder].
type QueryRef struct {
	b     *Builder
	index int
}

// Within limits the query's latency.
func (q QueryRef) Within(limit time.Duration) QueryRef {
	ms := float64(limit) / float64(time.Millisecond)
	q.b.memo.Queries[q.index].MaxLatencyMS = &ms
	return q
}

// Accepts lets the query be approximate.
func (q QueryRef) Accepts(maxError, failureProbability float64) QueryRef {
	q.b.memo.Queries[q.index].Accuracy = &Accuracy{maxError, failureProbability}
	return q
}

// Label describes the query to people.
func (q QueryRef) Label(text string) QueryRef {
	q.b.memo.Queries[q.index].Label = text
	return q
}

// Every is the schedule of a query that runs at an interval of whole milliseconds.
func Every(interval time.Duration) Schedule { return Schedule{EveryMS: interval.Milliseconds()} }

// PerSecond is the schedule of a query that runs at a rate, in step with no other.
func PerSecond(rate float64) Schedule { return Schedule{PerSecond: &rate} }

// Times is the schedule of a query that runs n times within the horizon, in
// one batch with all other such queries.
func Times(n float64) Schedule { return Schedule{Times: &n} }
