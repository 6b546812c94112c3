// Package script writes a plan as a script for psql that does what the batch does.
package script

import (
	"fmt"
	"slices"
	"strings"

	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/rel"
	"github.com/coplan/coplan/frontends/internal/sql/space"
)

// spool is a shared result. Its readers add the columns that they use.
type spool struct {
	step    *space.Step
	name    string
	columns []*rel.Column
	names   namer
	spelled map[*rel.Column]string
	// readers are the statements that read it. With one, it is a WITH query there.
	readers []*statement
	sql     string
	// filler is the statement that makes it a table, if there is one.
	filler *statement
}

// statement is a query or the filling of a temporary table.
type statement struct {
	aliases namer
	with    []*spool
	workers int
	// hashed is set if it should group by hashing, and needs no sort.
	hashed bool
	// pinned is set if PostgreSQL must keep its join order.
	pinned bool
	// first and last are the positions of the queries between which it is needed.
	first, last int
	// source is nil for a spool. sql is empty for a query that runs as written.
	source *space.Query
	sql    string
}

// New writes the script for the plans of the queries. A query that shares
// nothing is left as it is, unless its join order is pinned.
func New(queries []*space.Query, roots []*space.Step) (Script, error) {
	w := &writer{spools: map[*space.Step]*spool{}}
	spools := w.findSpools(roots, spoolPrefix(queries))
	// Readers are written first, since they decide which columns a spool has.
	statements := make([]*statement, len(queries))
	for i, q := range queries {
		statements[i] = w.begin(i, i)
		w.source = q
		w.pinned = q.Opaque == "" && q.Pinned()
		steps := space.StepsOf(roots[i])
		if w.pinned || slices.ContainsFunc(steps, (*space.Step).Shared) {
			w.sql = w.query(q.Select, roots[i])
			continue
		}
		for _, s := range steps {
			w.workers = max(w.workers, s.Workers)
		}
	}
	reach := map[int]int{} // from a table's first reader to its last
	for _, s := range slices.Backward(spools) {
		if w.fill(s); s.filler != nil {
			reach[s.filler.first] = max(reach[s.filler.first], s.filler.last)
		}
	}
	if w.err != nil {
		return nil, w.err
	}

	var out Script
	for first, last := 0, 0; first < len(queries); first = last + 1 {
		last = first
		for i := first; i <= last; i++ {
			last = max(last, reach[i])
		}
		a := &assembly{Part: &Part{Queries: queries[first : last+1]}, reset: map[string]bool{}}
		for _, s := range spools {
			if s.filler != nil && first <= s.filler.first && s.filler.first <= last {
				a.addSpool(s)
			}
		}
		for _, s := range statements[first : last+1] {
			a.addQuery(s)
		}
		if len(a.Body) == 1 && statements[first].sql == "" {
			a.Body = nil
		} else {
			a.secure()
		}
		out = append(out, a.Part)
	}
	return out, nil
}

// spoolPrefix starts the names of spools, which must hide no table that a query reads.
func spoolPrefix(queries []*space.Query) string {
	prefix := "coplan_spool_"
	for slices.ContainsFunc(queries, func(q *space.Query) bool { return strings.Contains(strings.ToLower(q.Text), prefix) }) {
		prefix += "x"
	}
	return prefix
}

// findSpools lists the spools of a plan, those that others read first.
func (w *writer) findSpools(roots []*space.Step, prefix string) []*spool {
	var spools []*spool
	for _, s := range space.StepsOf(roots...) {
		if s.Kind == space.Spool {
			name := fmt.Sprint(prefix, len(spools)+1)
			w.spools[s] = &spool{step: s, name: name, names: tableNamer(), spelled: map[*rel.Column]string{}}
			spools = append(spools, w.spools[s])
		}
	}
	return spools
}

// fill writes a spool's query: as a table ahead of its readers, or within its only one.
func (w *writer) fill(s *spool) {
	if len(s.readers) == 0 { // It is for a column that nobody reads.
		return
	}
	if len(s.readers) == 1 {
		w.statement = s.readers[0]
		w.with = slices.Insert(w.with, 0, s)
	} else {
		s.filler = w.begin(s.readers[0].first, s.readers[0].last)
		for _, reader := range s.readers {
			w.first, w.last = min(w.first, reader.first), max(w.last, reader.last)
		}
		w.hashed = s.step.Finer && hashesOnly(s.step)
		w.pinned = slices.ContainsFunc(s.readers, func(reader *statement) bool { return reader.pinned })
	}
	w.workers = max(w.workers, s.step.Workers)
	b := w.block(s.step.Inputs[0], s.columns)
	s.sql = b.text(lists.Map(s.columns, func(c *rel.Column) string { return w.named(b, c, s.spelled[c]) }))
}

func (a *assembly) addSpool(s *spool) {
	readers := s.step.Node.Queries
	create := fmt.Sprintf("CREATE TEMPORARY TABLE %s ON COMMIT DROP AS\n%s", s.name, s.filler.complete(s.sql))
	a.Setup = append(append(a.Setup, a.configure(s.filler)...),
		Statement{SQL: create, Spool: s.name, Readers: readers, comment: comment(s.step.Label + ", for " + strings.Join(readers, ", "))},
		Statement{SQL: "ANALYZE " + s.name, Spool: s.name, Readers: readers})
}

func (a *assembly) addQuery(s *statement) {
	q := s.source
	query := q.Frame.Query
	if s.sql != "" {
		query = s.complete(s.sql)
	}
	a.Body = append(append(a.Body, a.configure(s)...), Statement{SQL: q.Frame.Before + query + q.Frame.After, Query: q, Select: query})
}

func (s *statement) complete(sql string) string {
	if len(s.with) == 0 {
		return sql
	}
	parts := lists.Map(s.with, func(with *spool) string { return with.name + " AS MATERIALIZED " + parenthesized(with.sql) })
	return "WITH " + strings.Join(parts, ",\n") + "\n" + sql
}
