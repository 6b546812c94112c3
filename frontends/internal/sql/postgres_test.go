//go:build unix

package sql_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/frontends/internal/sql/pgread"
	"github.com/coplan/coplan/frontends/internal/sql/report"
	"github.com/coplan/coplan/frontends/internal/sql/script"
	"github.com/coplan/coplan/frontends/internal/sql/space"
	"github.com/coplan/coplan/frontends/internal/sql/verify"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
)

// result is all that a client can tell of a query's answer.
type result struct {
	// Columns has the name, type and type modifier of each.
	Columns []string
	// Rows is sorted, with duplicates.
	Rows []string
	// Order has each row's values of the ORDER BY keys, as they came.
	Order []string
}

func execute(t testing.TB, conn *pgx.Conn, sql string) {
	t.Helper()
	if _, err := conn.Exec(t.Context(), sql); err != nil {
		t.Fatalf("%v\n%s", err, sql)
	}
}

func answer(t testing.TB, conn *pgx.Conn, sql string, q *space.Query) (result, error) {
	t.Helper()
	var r result
	reader := conn.PgConn().ExecParams(t.Context(), sql, nil, nil, nil, nil)
	for _, f := range reader.FieldDescriptions() {
		r.Columns = append(r.Columns, fmt.Sprint(f.Name, ":", f.DataTypeOID, f.TypeModifier))
	}
	keys := q.SortColumns()
	for reader.NextRow() {
		var values, sortedBy []string
		for _, v := range reader.Values() {
			if values = append(values, "NULL"); v != nil {
				values[len(values)-1] = fmt.Sprintf("%q", v)
			}
		}
		for _, i := range keys {
			sortedBy = append(sortedBy, values[i])
		}
		r.Rows, r.Order = append(r.Rows, strings.Join(values, " ")), append(r.Order, strings.Join(sortedBy, " "))
	}
	slices.Sort(r.Rows)
	_, err := reader.Close()
	return r, err
}

// originals runs the queries as written.
func originals(t testing.TB, conn *pgx.Conn, s *space.Space) []result {
	t.Helper()
	execute(t, conn, "BEGIN")
	defer execute(t, conn, "ROLLBACK")
	results := make([]result, len(s.Queries))
	for i, q := range s.Queries {
		var err error
		if results[i], err = answer(t, conn, q.Text, q); err != nil {
			t.Fatalf("the original fails: %v\n%s", err, q.Text)
		}
	}
	return results
}

// withJoinsFree and withJoinsPinned say whether the script leaves join order to
// PostgreSQL, or holds it to the plan's and so rewrites every query.
func withJoinsFree(r *report.Report) *report.Report   { return pin(r, false) }
func withJoinsPinned(r *report.Report) *report.Report { return pin(r, true) }

func pin(r *report.Report, pinned bool) *report.Report {
	for _, q := range r.Queries {
		q.JoinAsPlanned = pinned
	}
	return r
}

// checkScript runs the plan's script, which must give the wanted results, and rolls it back.
func checkScript(t testing.TB, conn *pgx.Conn, r *report.Report, want []result) {
	t.Helper()
	parts, text := scriptOf(t, r)
	execute(t, conn, "BEGIN")
	defer execute(t, conn, "ROLLBACK")
	next := 0
	for _, s := range statementsOf(parts) {
		if s.Query == nil {
			execute(t, conn, s.SQL)
			continue
		}
		q := r.Queries[next]
		got, err := answer(t, conn, s.SQL, q)
		if err != nil {
			t.Fatalf("%v\noriginal:\n%s\nscript:\n%s", err, q.Text, s.SQL)
		}
		if diff := cmp.Diff(want[next], got); diff != "" {
			t.Fatalf("%s differs (-original +script):\n%.3000s\noriginal:\n%s\nscript:\n%s", q.ID, diff, q.Text, text)
		}
		next++
	}
	if next != len(want) {
		t.Fatalf("the script answers %d of %d queries", next, len(want))
	}
}

// statementsOf lists what a script sends, for a transaction around it all, so with what each commit would undo.
func statementsOf(parts script.Script) (all []script.Statement) {
	for _, p := range parts {
		if p.Body == nil {
			all = append(all, script.Statement{SQL: p.Queries[0].Text, Query: p.Queries[0]})
		} else {
			all = slices.Concat(all, []script.Statement{{SQL: "SAVEPOINT part"}}, p.Setup, p.Body, []script.Statement{{SQL: "ROLLBACK TO part"}})
		}
	}
	return all
}

// verified runs the plan's script beside the originals, whose rows it must give.
func verified(t testing.TB, conn *pgx.Conn, r *report.Report) *verify.Report {
	t.Helper()
	statements, _ := scriptOf(t, r)
	compared, err := verify.Run(t.Context(), conn, statements, verify.Options{})
	if err != nil || !compared.Same || compared.LeftOut != nil || compared.Notes != nil {
		t.Fatalf("%v\n%+v", err, compared)
	}
	return compared
}

// randomPlan takes any legal plan, and mostly shares where it can.
func randomPlan(t testing.TB, s *space.Space, rng *rand.Rand) *report.Report {
	t.Helper()
	groups := map[string][]memo.Candidate{}
	for _, g := range s.Memo.Groups {
		groups[g.ID] = g.Candidates
	}
	p, kept := &plan.Plan{Outputs: map[string]int{}}, map[string]int{}
	var run func(group string) int
	run = func(group string) int {
		if id, ok := kept[group]; ok {
			return id
		}
		from := slices.DeleteFunc(slices.Clone(groups[group]), func(c memo.Candidate) bool {
			return !strings.Contains(c.ID, "/read-spool") && !strings.Contains(c.ID, "/roll-up")
		})
		if len(from) == 0 || rng.IntN(3) == 0 {
			from = groups[group]
		}
		c := from[rng.IntN(len(from))]
		n := plan.Node{Candidate: c.ID}
		for _, in := range c.Inputs {
			n.Inputs = append(n.Inputs, run(in.Group))
		}
		n.ID = len(p.Nodes)
		if p.Nodes = append(p.Nodes, n); c.Shareable() {
			kept[group] = n.ID
		}
		return n.ID
	}
	for _, q := range s.Memo.Queries {
		p.Outputs[q.Outputs[0].ID] = run(q.Outputs[0].Group)
	}
	selected, err := coplan.Check(s.Memo, p, coplan.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return report.New(s, selected)
}

var withValues = flag.Bool("values", false, "plan on statistics that have values and extremes")

// measured returns a database's statistics file.
func measured(t testing.TB, conn *pgx.Conn) string {
	t.Helper()
	stats, _, err := pgread.Stats(t.Context(), conn, nil, *withValues)
	if err != nil {
		t.Fatal(err)
	}
	text, err := json.Marshal(stats)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func loadShop(t testing.TB, conn *pgx.Conn, sales int) {
	t.Helper()
	execute(t, conn, read(t, examples+"schema.sql"))
	execute(t, conn, fmt.Sprintf("SET demo.sales = %d; SET session_replication_role = replica", sales))
	execute(t, conn, read(t, examples+"data.sql"))
}
