// Package space writes every way to run a batch of SQL queries as a memo, and
// reads a selected plan back as trees of operators.
//
// Each occurrence of a subexpression has groups of its own, one per ordering
// that is asked of it, so nothing is shared for free. Where several occurrences
// have one shape, each may instead read a spool, which is shareable and costed.
package space

import (
	"context"
	"fmt"
	"time"

	"github.com/coplan/coplan/frontends/internal/sql/bind"
	"github.com/coplan/coplan/frontends/internal/sql/estimate"
	"github.com/coplan/coplan/frontends/internal/sql/rel"
	"github.com/coplan/coplan/memo"
)

// Query is a bound query and the demand for it.
type Query struct {
	*bind.Query
	ID string
	// Key starts the ids of its candidates. Unlike ID, it never depends on the query's position.
	Key string
	// State is equal for consecutive queries that may run in one transaction. Only those share.
	State string
	// Doubt, unless empty, says why psql's state decides what it does.
	Doubt string
	// Closing is the batch's text after its last query.
	Closing string
	// Text is the query as written, and Place its file and line.
	Text, Place string
	Schedule    memo.Schedule
	// MaxLatency is 0 for no limit.
	MaxLatency time.Duration
	// Accuracy is nil for an exact query. It is of relative error.
	Accuracy *memo.Accuracy
	// PerValue applies Accuracy to each value rather than to the whole result.
	PerValue bool
	// AdHoc is set if no state may be kept for the query ahead of time.
	AdHoc bool
	// JoinOrder pins the tables of these aliases, left-deep, before all others.
	JoinOrder []string
	// JoinAsWritten pins every join in the order of its FROM clause.
	JoinAsWritten bool
	// JoinAsPlanned asks a script to keep the plan's join order.
	JoinAsPlanned bool
}

// Pinned reports whether the user, and not PostgreSQL, has the say on its join order.
func (q *Query) Pinned() bool { return q.JoinAsPlanned || q.JoinAsWritten || len(q.JoinOrder) > 0 }

// Options choose the candidates.
type Options struct {
	Prices memo.Prices
	// Limits has the most of each of Resources that a plan may use.
	Limits map[string]float64
	// NoSharing leaves out spools and roll-ups.
	NoSharing bool
	// Script leaves out sketches, which PostgreSQL lacks, and unless a query is
	// pinned, a join in the place of a subquery that it can answer by an index.
	Script bool
	// AllowBlocking lets a query that could follow its stream block, if that is cheaper.
	AllowBlocking bool
	// MaxWorkers is the most workers that one operator may have.
	MaxWorkers int
	// MaxJoinPairs is the most ways to split one join; past it the order is greedy.
	MaxJoinPairs int
}

// The defaults of the command.
const (
	DefaultMaxWorkers   = 8
	DefaultMaxJoinPairs = 1500
)

// Space is the memo of a batch.
type Space struct {
	Memo    *memo.Memo
	Queries []*Query
	// Assumptions say what was guessed about the data.
	Assumptions []string
	// Notes say where the search was narrowed.
	Notes []string

	choices map[string]choice
}

// planner builds the groups of one batch.
type planner struct {
	Options
	est   *estimate.Estimator
	canon rel.Canon
	nodes map[*rel.Rel]*node
	// groups are in the order completed, so inputs come before their readers.
	groups []*group
	// used marks the columns that are read above the scans.
	used columnSet
	// mentioned marks those that are read at all.
	mentioned columnSet
	// needed marks those that the query's rows depend on.
	needed  columnSet
	demands map[*rel.Rel]demand
	// owners has the names of all owners.
	owners Names
	notes  []string
	// owner is what the groups being made belong to.
	owner *owner
	// invented counts down, for the IDs of columns that no query has.
	invented int
	err      error
}

// columnSet marks columns.
type columnSet map[*rel.Column]bool

func (s columnSet) has(c *rel.Column) bool { return s[c] }

// add marks those that the expressions read.
func (s columnSet) add(exprs ...*rel.Expr) {
	for _, c := range rel.ColumnsOf(exprs...) {
		s[c] = true
	}
}

// owner is a query, or the body of a spool, whose groups are named together.
type owner struct {
	name  string
	nodes []*node
	// query is the one whose pinned joins apply, if any.
	query *Query
	root  *group
	// incremental is set for a query whose candidates must not block.
	incremental bool
	pinned      bool
}

// Build writes the memo for a batch.
func Build(ctx context.Context, queries []*Query, opts Options) (*Space, error) {
	if err := checkLimits(opts.Limits); err != nil {
		return nil, err
	}
	p := &planner{
		Options: opts, est: estimate.New(), owners: Names{}, nodes: map[*rel.Rel]*node{}, demands: map[*rel.Rel]demand{},
		used: columnSet{}, mentioned: columnSet{}, needed: columnSet{},
	}
	var owners []*owner
	for _, q := range queries {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		owners = append(owners, p.plan(q))
		if p.err != nil {
			return nil, fmt.Errorf("%s: %w", q.Place, p.err)
		}
	}
	if !opts.NoSharing {
		p.measureDetours()
		p.offerRollups()
		p.offerSpools()
	}
	if !opts.Script {
		p.offerSketches(owners)
	}
	s := &Space{&memo.Memo{Prices: p.Prices}, queries, p.est.Assumptions(), p.notes, map[string]choice{}}
	(&emitter{p, s, Names{}}).emit(owners)
	limit(s.Memo, opts.Limits)
	return s, nil
}

func (p *planner) plan(q *Query) *owner {
	o := &owner{name: p.owners.Unique(q.Key), query: q}
	p.owner = o
	for _, d := range q.Derived {
		p.est.Derive(d.Table, d.Select)
	}
	if q.Opaque != "" {
		o.root = p.opaque(q)
		return o
	}
	p.markUsed(q.Select)
	first := len(p.groups)
	o.root = p.group(p.node(q.Rel), q.Order)
	o.root.detour = 0
	p.nameNodes(o)
	p.needed.add(q.Exprs()...)
	p.survey(q.Rel, certain)
	if len(q.JoinOrder) > 0 && !o.pinned && p.err == nil {
		p.err = fmt.Errorf("join-order: no one join has all of %q; use the tables' aliases", q.JoinOrder)
	}
	if o.incremental = o.root.node.stream && !p.AllowBlocking && !o.root.blocks(); o.incremental {
		keepIncremental(p.groups[first:])
	}
	return o
}

// markUsed finds the columns that outlive the conditions on their own table.
func (p *planner) markUsed(s rel.Select) {
	mark := func(exprs ...*rel.Expr) {
		p.used.add(exprs...)
		for _, sub := range rel.SubqueriesOf(exprs...) {
			p.used.add(sub.Outputs...)
		}
	}
	mark(s.Exprs()...)
	s.Rel.Visit(func(r *rel.Rel) {
		for _, e := range r.Exprs() {
			p.mentioned.add(e)
			if r.Op != rel.Join || e.Has(rel.Nested) || p.est.Join(r).Reads(e).Len() > 1 {
				mark(e)
			}
		}
	})
}

// opaque costs a query that runs as written: each table is scanned and joined once.
func (p *planner) opaque(q *Query) *group {
	g := newGroup(&node{name: "all", label: q.ID, rows: 1, owner: p.owner}, nil)
	w := work{cpu: nsRow}
	for _, t := range q.Tables {
		w = w.plus(p.tableWork(t)).plus(work{cpu: p.est.TableRows(t) * nsBuild})
	}
	p.add(g, &alt{Operator: Operator{Kind: Opaque, Label: "runs as written: " + q.Opaque, Blocks: true}, work: w})
	p.groups = append(p.groups, g)
	return g
}
