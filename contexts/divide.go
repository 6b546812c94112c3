package contexts

import (
	"slices"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/cost"
	"github.com/coplan/coplan/plan"
)

// Division is a query whose plans all have the same private runs at the top, and below those
// sub-plans that cannot meet. Its pieces are the sub-plans, each as a query of its own.
//
// Solving the pieces apart is a relaxation. They do not wait for each other, so they hold their memory for
// less long, and each has all of the query's latency limit and error budget.
type Division struct {
	Pieces []*Query
	// Above is the least cost of the runs at the top.
	Above float64
}

// Divide returns the divisions by query ID, and a checker that knows their pieces. It is for
// the least cost, with no limit. No run above the pieces is in a constraint.
func (s *Space) Divide() (map[int32]Division, *check.Checker) {
	var whole []*Query
	var ports, queries, inputs []int32
	divisions := map[int32]Division{}
	for _, q := range s.Queries {
		below, above := s.forks(q, q.Root())
		for _, port := range below {
			whole, ports = append(whole, q), append(ports, port)
			queries, inputs = append(queries, q.ID), append(inputs, q.Vertices[port].ID)
			divisions[q.ID] = Division{Above: above}
		}
	}
	if ports == nil {
		return nil, nil
	}
	pieces := s.With(s.Checker.WithPieces(queries, inputs), nil)
	for k, q := range whole {
		d := divisions[q.ID]
		d.Pieces = append(d.Pieces, pieces.piece(int32(len(s.Index.Queries)+k), q, ports[k]))
		divisions[q.ID] = d
	}
	return divisions, pieces.Checker
}

// forks returns the ports of the pieces below a run that every plan has, and the least cost of the
// runs between. They are nil unless there are at least two.
func (s *Space) forks(q *Query, run int32) (ports []int32, above float64) {
	if q.Loops || q.Overlaps(run) {
		return nil, 0
	}
	for _, port := range q.Below(run) {
		runs := q.Below(port)
		only := q.Vertices[runs[0]]
		c := &s.Index.Candidates[only.ID]
		if len(runs) == 1 && only.Context.Kind() == plan.InQuery && !c.Windowed() && !s.catalog.constrained[only.ID] {
			if below, between := s.forks(q, runs[0]); below != nil {
				load := cost.Load{PerSecond: s.Checker.Cost.Demand(int(q.ID)).PerSecond, SlowestMS: q.LeastMS[q.Root()]}
				ports, above = append(ports, below...), above+between+s.Checker.Cost.Charge(c.Candidate, load).Total()
				continue
			}
		}
		ports = append(ports, port)
	}
	if len(ports) < 2 {
		return nil, 0
	}
	return ports, above
}

// piece returns what lies below a port of a query, as the query id.
func (s *Space) piece(id int32, whole *Query, port int32) *Query {
	g := whole.below(port)
	for v := range g.Vertices {
		if g.Vertices[v].Context.Kind() == plan.InQuery {
			g.Vertices[v].Context = plan.QueryContext(id)
		}
	}
	q := s.newQuery(id, g)
	s.complete(q)
	return q
}

// below returns the graph of a port, under a root of its own. g must have no cycle.
func (g *Graph) below(port int32) Graph {
	end := g.First[port+1]
	cut := Graph{Vertices: slices.Clone(g.Vertices[:port+1]), First: slices.Clone(g.First[:port+2]), To: append(g.To[:end:end], port)}
	cut.close(g.Vertices[g.Root()])
	part, _ := cut.Restrict(make([]bool, len(cut.To)))
	return part
}
