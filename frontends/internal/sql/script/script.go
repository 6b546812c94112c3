// Package script writes a plan as a PostgreSQL script that returns the rows of
// the original queries.
package script

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/coplan/coplan/frontends/internal/sql/rel"
	"github.com/coplan/coplan/frontends/internal/sql/space"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
	"github.com/coplan/coplan/internal/human"
)

// Statement is one statement of a script.
type Statement struct {
	Comment string
	// Commands are those of psql that come before it.
	Commands []syntax.Command
	SQL      string

	// Query is set if it stands for a query, and Select is then that query without what stores its rows.
	Query  *space.Query
	Select string
	// Spool names the temporary table that it fills or analyzes, for the queries with the ids in Readers.
	Spool   string
	Readers []string
}

// Script is a batch as one transaction.
type Script []Statement

// CheckEachStatement runs deferred checks and triggers as each statement ends, as they would outside a transaction.
const CheckEachStatement = "SET CONSTRAINTS ALL IMMEDIATE"

// Write writes the script as text.
func (s Script) Write(w io.Writer) error {
	var b strings.Builder
	b.WriteString("-- Written by coplan-sql. Run it with: psql -X -q -v ON_ERROR_STOP=1 -f FILE\n")
	for _, stmt := range s {
		if stmt.Comment != "" {
			fmt.Fprintf(&b, "\n-- %s\n", human.Plain(syntax.OneLine(stmt.Comment)))
		}
		for _, command := range stmt.Commands {
			b.WriteString(command.Text + "\n")
		}
		b.WriteString(stmt.SQL + ";\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}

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
	// position is that of the first query that needs it.
	position int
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
		statements[i] = w.begin(i)
		w.source = q
		w.pinned = q.Opaque == "" && q.Pinned()
		if w.pinned || shares(roots[i]) {
			w.sql = w.query(q.Select, roots[i])
			continue
		}
		roots[i].Walk(map[*space.Step]bool{}, func(s *space.Step) { w.workers = max(w.workers, s.Workers) })
	}
	for _, s := range slices.Backward(spools) {
		w.fill(s)
	}
	if w.err != nil {
		return nil, w.err
	}

	out := &assembly{Script: Script{{SQL: "BEGIN ISOLATION LEVEL REPEATABLE READ"}}}
	if slices.ContainsFunc(queries, func(q *space.Query) bool { return q.WritesAny || len(q.Writes) > 0 }) {
		out.add(Statement{SQL: CheckEachStatement})
	}
	for i, s := range statements {
		out.next.Commands = s.source.Commands
		for _, sp := range spools {
			if sp.filler != nil && sp.filler.position == i {
				out.addSpool(sp)
			}
		}
		out.addQuery(s)
	}
	out.next = Statement{Comment: "This drops any temporary tables.", Commands: queries[len(queries)-1].Closing}
	out.add(Statement{SQL: "COMMIT"})
	return out.Script, nil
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
	seen := map[*space.Step]bool{}
	for _, root := range roots {
		root.Walk(seen, func(s *space.Step) {
			if s.Kind == space.Spool {
				name := fmt.Sprint(prefix, len(spools)+1)
				w.spools[s] = &spool{step: s, name: name, names: tableNamer(), spelled: map[*rel.Column]string{}}
				spools = append(spools, w.spools[s])
			}
		})
	}
	return spools
}

func shares(root *space.Step) (found bool) {
	root.Walk(map[*space.Step]bool{}, func(s *space.Step) {
		found = found || s.Kind == space.Spool || s.Kind == space.Panes
	})
	return found
}

// fill writes a spool's query: as a table just ahead of its first reader, or within its only one.
func (w *writer) fill(s *spool) {
	if len(s.readers) == 0 { // It is for a column that nobody reads.
		return
	}
	if len(s.readers) == 1 {
		w.statement = s.readers[0]
		w.with = slices.Insert(w.with, 0, s)
	} else {
		first := slices.MinFunc(s.readers, func(a, b *statement) int { return a.position - b.position })
		s.filler = w.begin(first.position)
		w.hashed = s.step.Finer && hashesOnly(s.step)
		w.pinned = slices.ContainsFunc(s.readers, func(reader *statement) bool { return reader.pinned })
	}
	s.sql = w.body(s)
}

func (a *assembly) addSpool(s *spool) {
	readers := s.step.Node.Queries
	a.next.Comment = fmt.Sprintf("%s, for %s", s.step.Label, strings.Join(readers, ", "))
	a.configure(s.filler)
	create := fmt.Sprintf("CREATE TEMPORARY TABLE %s ON COMMIT DROP AS\n%s", s.name, s.filler.complete(s.sql))
	a.add(Statement{SQL: create, Spool: s.name, Readers: readers})
	a.add(Statement{SQL: "ANALYZE " + s.name, Spool: s.name, Readers: readers})
}

func (a *assembly) addQuery(s *statement) {
	q := s.source
	out := Statement{SQL: q.Text, Query: q, Select: q.Frame.Query}
	a.next.Comment = fmt.Sprintf("%s (%s)", q.ID, q.Place)
	if s.sql == "" {
		a.next.Comment += ", as written: " + cmp.Or(q.Opaque, "it shares nothing")
	} else {
		out.Select = s.complete(s.sql)
		out.SQL = out.Select
		if q.Frame.Before != "" { // It may end in a comment.
			out.SQL = strings.TrimSpace(q.Frame.Before) + "\n" + out.Select + q.Frame.After
		}
	}
	a.configure(s)
	a.add(out)
}

func (s *statement) complete(sql string) string {
	if len(s.with) == 0 {
		return sql
	}
	var parts []string
	for _, with := range s.with {
		parts = append(parts, fmt.Sprintf("%s AS MATERIALIZED %s", with.name, parenthesized(with.sql)))
	}
	return "WITH " + strings.Join(parts, ",\n") + "\n" + sql
}
