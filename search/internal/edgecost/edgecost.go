// Package edgecost is the flat form of the cost formulas, for the search's hot loops.
//
// Taking an edge asks for some amount of a few resources, and a resource costs
// the most that any query asks of it. Summed over resources that is a lower
// bound on the plan's cost, and nearly equal to it: it misses only what one
// schedule group pays for another's slowness or wider window, and latency above
// the least possible. The use of each limit is written in the same way.
package edgecost

import (
	"context"
	"slices"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/cost"
	"github.com/coplan/coplan/internal/work"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
)

// Objective is the meter of the objective. A meter is one sum over a plan: limit k of
// the checker has meter k+1, and the rows of its constraints come after those.
const Objective = 0

// Table has the edge costs of a space.
type Table struct {
	*contexts.Space
	// Costs follows Space.Queries.
	Costs []Costs
	// Resources is their number.
	Resources int
	// Retained has the resources that are a source's retention.
	Retained map[int32]bool
	// Most is the limit of each meter, but the objective's.
	Most     []float64
	Rows     []Row
	Switches []Switch

	switchOf map[int32]int32
}

// Costs is one query's part of a table, by edge of its graph.
type Costs struct {
	// Own is the part of the objective that nothing else can share.
	Own []float64
	// Marks are in the order of their edges.
	Marks []Mark
	first []int32
	items []Item
}

// Item asks for an amount of a resource, in the units of the resource's meter.
type Item struct {
	Resource, Meter int32
	Amount          float64
}

// Items lists what an edge asks for. One branch of a plan asks for a resource
// at most once.
func (c *Costs) Items(edge int32) []Item { return c.items[c.first[edge]:c.first[edge+1]] }

// resource belongs to a run, or without a context to a source.
type resource struct {
	context     plan.ContextID
	id          int32
	kind, meter int32
}

// The kinds of resource. A run's work has its schedule group's number as its kind, and a query's wait for a run
// has firstWait minus the query's ID.
const (
	standing = -1 - iota
	span
	retention
	firstWait
)

// ticksPerEdge is the work of writing a table.
const ticksPerEdge = 60

// New returns the table of a space.
func New(ctx context.Context, s *contexts.Space) (*Table, error) { return NewWithout(ctx, s, nil) }

// NewWithout is New, but for the runs in apart the objective leaves out standing cost, work and PerScannedMS.
func NewWithout(ctx context.Context, s *contexts.Space, apart map[contexts.Vertex]bool) (*Table, error) {
	t := &Table{Space: s, Costs: make([]Costs, len(s.Queries)), Most: []float64{0}}
	b := builder{checker: s.Checker, index: s.Index, apart: apart, retained: map[int32]bool{}, formulas: []*cost.Formula{s.Checker.Objective}, ids: make(map[resource]int32, s.Size()/8)}
	for _, limit := range s.Checker.Limits {
		b.formulas = append(b.formulas, limit.Formula)
		t.Most = append(t.Most, limit.Most())
	}
	b.measuresLatency = slices.ContainsFunc(b.formulas, func(f *cost.Formula) bool { return f.Name() == memo.MeanLatency })
	t.addRows()
	for i, q := range s.Queries {
		if err := work.Spend(ctx, ticksPerEdge*len(q.To)); err != nil {
			return nil, err
		}
		t.Costs[i] = b.query(q)
		t.Costs[i].Marks = t.marks(q)
	}
	t.Resources = len(b.ids)
	t.Retained = b.retained
	return t, nil
}

type builder struct {
	checker         *check.Checker
	index           *memo.Index
	formulas        []*cost.Formula
	apart           map[contexts.Vertex]bool
	ids             map[resource]int32
	retained        map[int32]bool
	measuresLatency bool

	q     *contexts.Query
	costs Costs
	// items is where the query's items grow, to be copied at their final size.
	items []Item
}

func (b *builder) query(q *contexts.Query) Costs {
	b.q = q
	b.costs = Costs{Own: make([]float64, len(q.To)), first: make([]int32, len(q.To)+1)}
	b.items = b.items[:0]
	// earlier is, for a run that costs the same from every port, 1 + an edge into it.
	earlier := make([]int32, len(q.Vertices))
	spine := b.spine()
	for v, port := range q.Vertices {
		for e := q.First[v]; e < q.First[v+1]; e++ {
			run := q.To[e]
			switch {
			case !port.Port:
			case earlier[run] > 0:
				b.repeat(e, earlier[run]-1)
			default:
				c := &b.index.Candidates[q.Vertices[run].ID]
				b.edge(Objective, port, e, spine != nil && spine[v])
				for _, k := range b.checker.LimitsOn(c.Candidate) {
					b.edge(int32(k+1), port, e, spine != nil && spine[v])
				}
				if !c.Windowed() && c.CompactionMS == 0 {
					earlier[run] = e + 1
				}
			}
			b.costs.first[e+1] = int32(len(b.items))
		}
	}
	b.costs.items = append([]Item(nil), b.items...)
	return b.costs
}

func (b *builder) repeat(e, earlier int32) {
	b.costs.Own[e] = b.costs.Own[earlier]
	b.items = append(b.items, b.items[b.costs.first[earlier]:b.costs.first[earlier+1]]...)
}

// edge adds what taking an edge out of a port measures by one formula.
func (b *builder) edge(meter int32, port contexts.Vertex, e int32, onSpine bool) {
	f, q := b.formulas[meter], b.q
	run, window := q.Vertices[q.To[e]], b.index.Inputs[port.ID].Window
	c, demand := &b.index.Candidates[run.ID], f.Demand(int(q.ID))
	fixed := f.Standing(c.Candidate).Total()
	perExecution := f.Work(c.Candidate)
	if c.Scan != nil {
		perExecution += f.ScanWork(c.Scan, window.WidthMS)
		b.ask(resource{0, c.Source, retention, meter}, f.Retention(&b.index.Sources[c.Source], window.FarMS()))
	}
	heldMS := q.LeastMS[q.To[e]]
	if meter == Objective && b.apart[run] {
		fixed, perExecution = 0, 0
		heldMS = b.besideScan(heldMS, c.Scan, window)
	}
	if c.Panes != nil {
		fixed += f.Panes(c.Panes, window.FarMS())
		b.ask(resource{run.Context, run.ID, span, meter}, f.Panes(c.Panes, b.index.Queries[q.ID].Schedule.SpanMS))
	}
	executions := 0.0
	if c.AtQuery() {
		executions = demand.PerSecond * (perExecution + f.Held(c.Candidate)*heldMS)
	}
	delay := cost.DelayOf(c.Candidate, window.WidthMS)
	if !onSpine {
		delay.CompactionMS = 0
	}
	wait := f.Wait(int(q.ID)) * delay.MS()

	private := run.Context.Kind() == plan.InQuery
	switch {
	case private && q.Tree() && meter == Objective:
		b.costs.Own[e] = fixed + executions + wait
	case private:
		b.ask(resource{run.Context, run.ID, standing, meter}, fixed+executions+wait)
	default:
		b.ask(resource{run.Context, run.ID, standing, meter}, fixed)
		b.ask(resource{run.Context, run.ID, int32(demand.Group), meter}, executions)
		b.ask(resource{run.Context, run.ID, firstWait - q.ID, meter}, wait)
	}
}

func (b *builder) ask(r resource, amount float64) {
	if amount == 0 {
		return
	}
	id, ok := b.ids[r]
	if !ok {
		id = int32(len(b.ids))
		b.ids[r] = id
		if r.kind == retention {
			b.retained[id] = true
		}
	}
	b.items = append(b.items, Item{id, r.meter, amount})
}

// spine marks the ports that are reached only through first inputs, with no compaction above them; it is nil if
// latency is not measured. Latency counts only the longest compaction. A plan has at most one on these ports, so
// charging just that one keeps the sum a lower bound.
func (b *builder) spine() []bool {
	q := b.q
	if !b.measuresLatency || q.Cyclic {
		return nil
	}
	spine := slices.Repeat([]bool{true}, len(q.Vertices))
	for v := q.Root(); v >= 0; v-- {
		vertex := q.Vertices[v]
		ends := vertex.IsRun() && b.index.Candidates[vertex.ID].CompactionMS > 0
		for i, to := range q.Below(v) {
			spine[to] = spine[to] && spine[v] && !ends && (vertex.Port || i == 0)
		}
	}
	return spine
}
