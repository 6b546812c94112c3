package formulation

import (
	"context"

	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/internal/dag"
	"github.com/coplan/coplan/internal/index"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/memo"
)

// Model is the MILP of a space, without its objective.
type Model struct {
	*contexts.Space
	LP *lp.Model
	// Runs lists every candidate in every context where it may run.
	Runs []*Run

	opts    Options
	queries []*Query
	runs    map[contexts.Place]*Run
	slots   map[dag.Slot]*slot
	// slotList has the slots in a fixed order, so that the model is too.
	slotList []*slot
	askers   int32
	// hints finish a warm start where the least value is not the right one.
	hints []func(lp.Point)
}

// Query is a query's variables.
type Query struct {
	*contexts.Query
	// runs and depends are by vertex. depends is 1 if the query depends on the run.
	runs    []*Run
	depends []lp.Var
	// gate is, by edge out of a port, 1 if the port's slot reads that run. It is
	// the zero Var where there is no choice.
	gate []lp.Var
	// flow is by edge of the query's Flow, and taken by edge of its Graph.
	flow, taken []lp.Var
	latency     *Duration
	slowest     float64
}

// Run is a candidate in one context.
type Run struct {
	contexts.Place
	*index.Candidate
	// Users are the queries that may depend on the run.
	Users []User
	// Asks are the windows that a scan or a pane chain may have to cover.
	Asks []Ask
	// A scan covers BaseMS whenever it runs, and each of Segments on demand.
	BaseMS   int64
	Segments []*Segment

	// owner is the shareable run whose context this one is in, or nil.
	owner *Run
	on    lp.Var
	// readers is, for highest_shared, who reads the run: never more than is true.
	readers []reader
	// These belong to the context of a shareable query-time run.
	members []*Run
	levels  []Level
	slowest *Duration
	latency *Duration
}

// User is a query that may depend on a run.
type User struct {
	Query  *Query
	Vertex int32
}

// Least is a lower bound on the query's latency when it depends on the run.
func (u User) Least() float64 { return u.Query.Least[u.Vertex] }

// Ask is a window that is needed while a condition holds. At most one ask of
// one asker holds, among those for one run or one source.
type Ask struct {
	memo.Window
	When lp.Var

	asker int32
	query *Query // nil if the ask is not on behalf of one
}

type reader struct {
	context dag.Context
	reads   lp.Var
}

// Options steer Build. The zero value gives the exact model, with short names.
type Options struct {
	// Names names variables and rows by the ids that they are about, which takes
	// time and memory; without, they are named by kind only.
	Names bool
	// LongestMS, unless 0, is the most latency that one step counts for. That keeps
	// a very slow candidate from drowning the others in a big-M. The model is then
	// exact for plans with no slower step, and a relaxation for the rest.
	LongestMS float64
	// MaxRows, unless 0, makes Build give up past that size, with contexts.ErrTooLarge.
	MaxRows int
}

// Build writes the model.
func Build(ctx context.Context, s *contexts.Space, opts Options) (*Model, error) {
	m := &Model{Space: s, LP: lp.NewModel("coplan"), opts: opts, runs: map[contexts.Place]*Run{}, slots: map[dag.Slot]*slot{}}
	steps := []func(context.Context) error{m.collect, m.addFlows, m.addWindows, m.addLimits, m.addReaderRules}
	if s.Plain {
		steps[1] = m.addPlain
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return m, m.LP.Err()
}

// Each calls body for the items until ctx ends.
func Each[T any](ctx context.Context, items []T, body func(T)) error {
	for _, item := range items {
		if err := ctx.Err(); err != nil {
			return err
		}
		body(item)
	}
	return nil
}

// collect finds the runs and slots, and who may use each.
func (m *Model) collect(ctx context.Context) error {
	return Each(ctx, m.Queries, func(space *contexts.Query) {
		n := len(space.Vertices)
		q := &Query{Query: space, runs: make([]*Run, n), depends: make([]lp.Var, n), gate: make([]lp.Var, len(space.To))}
		m.queries = append(m.queries, q)
		for v := q.Root() - 1; v >= 0; v-- {
			if vertex := q.Vertices[v]; !vertex.Port {
				r := m.run(vertex.Place())
				q.runs[v], r.Users = r, append(r.Users, User{q, v})
				if r.Stateless() {
					m.slot(dag.Slot{Context: r.Context, Group: r.Group}).offer(r.Cand)
				}
				continue
			}
			s := m.slot(m.Slot(q.Vertices[v]))
			for _, to := range q.Below(v) {
				s.offer(q.Vertices[to].ID)
			}
		}
	})
}

func (m *Model) run(at contexts.Place) *Run {
	r := m.runs[at]
	if r == nil {
		r = &Run{Place: at, Candidate: &m.Memo.Cands[at.Cand]}
		m.runs[at], m.Runs = r, append(m.Runs, r)
		if r.owner = m.owner(at.Context); r.owner != nil {
			r.owner.members = append(r.owner.members, r)
		}
	}
	return r
}

// owner is the shareable run whose context k is, or nil.
func (m *Model) owner(k dag.Context) *Run {
	if k.Kind() != dag.InShared {
		return nil
	}
	return m.runs[contexts.Place{Context: k, Cand: k.ID()}]
}

// On is 1 if a shareable or stateless run happens.
func (r *Run) On() lp.Var { return r.on }

// Depends is 1 if the query depends on the run.
//
//	y[q,m,c] ≥ a[q,m] + p[m,c] − 1    where the plain model has no variable yet
func (m *Model) Depends(u User) lp.Var {
	q := u.Query
	if unset(q.depends[u.Vertex]) {
		r := q.runs[u.Vertex]
		q.depends[u.Vertex] = m.LP.AndAtLeast(m.RunName("depends", r, q), r.owner.dependence(q), r.on)
	}
	return q.depends[u.Vertex]
}

// dependence is a[q,r] for a shareable run that q may use.
func (r *Run) dependence(q *Query) lp.Var {
	for _, u := range r.Users {
		if u.Query == q {
			return q.depends[u.Vertex]
		}
	}
	return lp.Var{}
}

func unset(v lp.Var) bool { return v == lp.Var{} }

// anyOf is at least each of the conditions; a lone one stands for itself.
func (m *Model) anyOf(name string, conditions []lp.Var) lp.Var {
	if len(conditions) == 1 {
		return conditions[0]
	}
	y := m.LP.Continuous(name, 0, 1)
	for _, c := range conditions {
		m.LP.Implies(name, c, y)
	}
	return y
}
