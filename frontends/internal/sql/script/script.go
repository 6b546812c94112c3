// Package script writes a plan as a PostgreSQL script that returns the rows of
// the original queries.
package script

import (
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
	Comment, SQL string
	// Query is the id of the query whose rows it returns, or "".
	Query string
}

// Script is a batch as one transaction.
type Script []Statement

// Write writes the script as text.
func (s Script) Write(w io.Writer) error {
	var b strings.Builder
	b.WriteString("-- Written by coplan-sql. Run it with: psql -X -q -v ON_ERROR_STOP=1 -f FILE\n")
	for _, stmt := range s {
		if stmt.Comment != "" {
			fmt.Fprintf(&b, "\n-- %s\n", human.Plain(syntax.OneLine(stmt.Comment)))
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
}

// statement is a query or the filling of a temporary table.
type statement struct {
	aliases namer
	with    []*spool
	workers int
	// hashed is set if it should group by hashing, and needs no sort.
	hashed bool
}

// Spools lists the spools of a plan, those that others read first.
func Spools(roots []*space.Step) []*space.Step {
	var spools []*space.Step
	seen := map[*space.Step]bool{}
	for _, root := range roots {
		root.Walk(seen, func(s *space.Step) {
			if s.Kind == space.Spool {
				spools = append(spools, s)
			}
		})
	}
	return spools
}

// New writes the script for the plans of the queries.
func New(queries []*space.Query, roots []*space.Step) (Script, error) {
	w := &writer{spools: map[*space.Step]*spool{}}
	var spools []*spool
	for i, s := range Spools(roots) {
		spools = append(spools, &spool{step: s, name: fmt.Sprint("coplan_spool_", i+1), names: tableNamer(), spelled: map[*rel.Column]string{}})
		w.spools[s] = spools[i]
	}
	// Readers are written first, since they decide which columns a spool has.
	statements, texts := make([]*statement, len(queries)), make([]string, len(queries))
	for i, q := range queries {
		statements[i] = w.begin()
		if texts[i] = q.Text; q.Opaque == "" {
			texts[i] = w.query(q.Select, roots[i])
		}
	}
	tables := map[*spool]*statement{}
	for _, s := range slices.Backward(spools) {
		if s.table() {
			tables[s] = w.begin()
			tables[s].hashed = hashesOnly(s.step)
		} else {
			w.statement = s.readers[0]
			w.with = slices.Insert(w.with, 0, s)
		}
		s.sql = w.body(s)
	}
	if w.err != nil {
		return nil, w.err
	}
	out := &assembly{Script: Script{{SQL: "BEGIN ISOLATION LEVEL REPEATABLE READ"}}, settings: map[string]string{}}
	hurried := func(ids []string) bool {
		return slices.ContainsFunc(queries, func(q *space.Query) bool { return q.MaxLatency > 0 && slices.Contains(ids, q.ID) })
	}
	for _, s := range spools {
		if stmt := tables[s]; stmt != nil {
			out.comment = fmt.Sprintf("%s, for %s", s.step.Label, strings.Join(s.step.Node.Queries, ", "))
			out.configure(stmt, true, hurried(s.step.Node.Queries))
			out.add(fmt.Sprintf("CREATE TEMPORARY TABLE %s ON COMMIT DROP AS\n%s", s.name, stmt.complete(s.sql)), "")
			out.add("ANALYZE "+s.name, "")
		}
	}
	for i, q := range queries {
		if out.comment = fmt.Sprintf("%s (%s)", q.ID, q.Place); q.Opaque != "" {
			out.comment += ", as written: " + q.Opaque
		}
		out.configure(statements[i], q.Opaque == "", q.MaxLatency > 0 && q.Opaque == "")
		out.add(statements[i].complete(texts[i]), q.ID)
	}
	return append(out.Script, Statement{Comment: "This drops the temporary tables.", SQL: "COMMIT"}), nil
}

// hashesOnly reports whether a plan has a hash aggregate, and nothing that could
// need a sort. PostgreSQL has no statistics for the expressions in a roll-up's
// key, expects far too many groups, and would sort its whole input.
func hashesOnly(plan *space.Step) bool {
	hashes, other := false, false
	plan.Walk(map[*space.Step]bool{}, func(s *space.Step) {
		switch s.Kind {
		case space.HashAggregate:
			hashes = true
		case space.Scan, space.IndexScan, space.IndexLookup, space.Filter, space.Compute,
			space.HashJoin, space.LoopJoin, space.IndexJoin, space.Spool, space.ReadSpool:
		default:
			other = true
		}
	})
	return hashes && !other
}

// table reports whether the spool must outlive one run of one statement.
func (s *spool) table() bool { return len(s.readers) > 1 }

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

// assembly is a script being put together.
type assembly struct {
	Script
	comment  string
	settings map[string]string
}

func (a *assembly) add(sql, query string) {
	a.Script, a.comment = append(a.Script, Statement{a.comment, sql, query}), ""
}

// configure makes PostgreSQL keep the join order of a planned statement, and its
// hashing where that is known to matter, and gives one with a latency bound its workers.
func (a *assembly) configure(s *statement, planned, hurried bool) {
	a.set("join_collapse_limit", planned, 1)
	a.set("enable_sort", s.hashed, 0)
	a.set("max_parallel_workers_per_gather", hurried, s.workers-1)
}

func (a *assembly) set(name string, wanted bool, n int) {
	value := ""
	if wanted {
		value = fmt.Sprint(n)
	}
	if a.settings[name] == value {
		return
	}
	if a.settings[name] = value; !wanted {
		value = "DEFAULT"
	}
	a.add(fmt.Sprintf("SET LOCAL %s = %s", name, value), "")
}
