//go:build unix

package sql_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/coplan/coplan/frontends/internal/sql/batch"
	"github.com/coplan/coplan/frontends/internal/sql/catalog"
	"github.com/coplan/coplan/frontends/internal/sql/pgread"
	"github.com/coplan/coplan/frontends/internal/sql/pgtest"
	"github.com/coplan/coplan/frontends/internal/sql/space"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
)

// TestHazards runs each file of testdata/hazards, which has a schema with its
// data, perhaps "-- session" with settings, and "-- queries". A comment after a
// query says that it must be "shared" once it is repeated, or "opaque: WHY",
// or "opaque in a file: WHY" but not with the database's own schema.
func TestHazards(t *testing.T) {
	server := pgtest.Start(t, "jit=off", "max_parallel_workers_per_gather=0")
	execute(t, server.Connect(t), "CREATE ROLE clerk")
	paths, err := filepath.Glob("testdata/hazards/*.sql")
	if err != nil || len(paths) == 0 {
		t.Fatal("no files", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			schema, queries, _ := strings.Cut(read(t, path), "-- queries\n")
			schema, session, _ := strings.Cut(schema, "-- session\n")
			conn := server.Connect(t)
			execute(t, conn, "DROP SCHEMA IF EXISTS public, tenant CASCADE; CREATE SCHEMA public")
			execute(t, conn, "GRANT USAGE ON SCHEMA public TO clerk")
			execute(t, conn, schema+"RESET ALL; ANALYZE;"+session)
			t.Run("file", func(t *testing.T) {
				c, err := batch.ReadSchema([]batch.File{{Name: "schema.sql", Text: []byte(schema)}})
				if err != nil || len(c.Notes) > 0 {
					t.Fatal(err, c)
				}
				checkHazards(t, conn, c, queries, true)
			})
			t.Run("database", func(t *testing.T) {
				c, err := pgread.Schema(t.Context(), conn)
				if err != nil {
					t.Fatal(err)
				}
				checkHazards(t, conn, c, queries, false)
			})
		})
	}
}

func checkHazards(t *testing.T, conn *pgx.Conn, c *catalog.Catalog, queries string, fromFile bool) {
	defer execute(t, conn, "ROLLBACK")
	for _, table := range c.Tables { // So many rows make sharing pay.
		if table.View == nil {
			table.Rows = 1e6
		}
	}
	queries = strings.Repeat(regexp.MustCompile(`(?m)^(?:SELECT|WITH)[^;]*;.*\n`).ReplaceAllString(queries, "$0$0"), 2)
	in := input(queries, "", "")
	in.Catalog = c
	s, _ := sameRows(t, conn, in, 8, 0, map[space.Kind]int{})
	parts, _ := scriptOf(t, withJoinsFree(solve(t, s, 0)))

	parsed, err := syntax.Parse("", queries)
	if err != nil {
		t.Fatal(err)
	}
	for i, q := range s.Queries {
		rest := queries[int(parsed.Statements[i].Start)+len(q.Text):]
		comment, _, _ := strings.Cut(strings.TrimPrefix(rest, "; -- "), "\n")
		kind, why, _ := strings.Cut(comment, ": ")
		if kind == "opaque in a file" && !fromFile {
			why = ""
		}
		if !q.Written.StartsWith("select with") {
			why = "only queries"
		}
		if (q.Opaque == "") != (why == "") || !strings.Contains(q.Opaque, why) {
			t.Errorf("opaque for %q, want %q:\n%s", q.Opaque, why, q.Text)
		}
		for _, stmt := range statementsOf(parts) {
			if kind == "shared" && stmt.Query == q && !strings.Contains(stmt.SQL, "coplan_spool") {
				t.Errorf("not shared:\n%s", q.Text)
			}
		}
	}
}

// Together, these reports have more values than a row of a table can hold.
func TestARollUpFitsInATable(t *testing.T) {
	const schema = "CREATE TABLE meter (site int, slot int, used numeric);"
	conn := pgtest.Start(t, "jit=off").Connect(t)
	execute(t, conn, schema+"INSERT INTO meter SELECT 1, i, 1e3 / 7.1 FROM generate_series(1, 800) i")
	var queries strings.Builder
	for report := range 8 {
		queries.WriteString("SELECT site")
		for i := range 100 {
			fmt.Fprintf(&queries, ", sum(used) FILTER (WHERE slot = %d)", 1+100*report+i)
		}
		queries.WriteString(" FROM meter GROUP BY site;\n")
	}
	s := build(t, input(queries.String(), schema, `{"tables": {"meter": {"rows": 1e7}}}`), defaults())
	want, best := originals(t, conn, s), solve(t, s, 0)
	if len(steps(best, space.Rollup)) == 0 {
		t.Error("not even a few of them share a roll-up")
	}
	checkScript(t, conn, best, want)
	checkScript(t, conn, randomPlan(t, s, rand.New(rand.NewPCG(0, 0))), want)
}
