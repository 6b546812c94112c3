package sql_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/frontends/internal/sql/batch"
	"github.com/coplan/coplan/frontends/internal/sql/report"
	"github.com/coplan/coplan/frontends/internal/sql/script"
	"github.com/coplan/coplan/frontends/internal/sql/space"
)

func load(ctx context.Context, in batch.Input) (*space.Space, error) {
	b, err := batch.Load(ctx, in)
	if err != nil {
		return nil, err
	}
	return space.Build(ctx, b.Queries, defaults())
}

func TestBadInputIsReportedWithItsPlace(t *testing.T) {
	const schema = "CREATE TABLE t (a int, b text);\nCREATE TABLE u (a int);\n"
	for _, c := range []struct{ queries, schema, stats, want string }{
		{"SELECT 1;\nSELECT a\nFROM tt", schema, "", `q.sql:3: unknown table "tt"`},
		{"SELECT 'é😀',\n\n  amout FROM (SELECT a AS amount FROM t) x", schema, "", `q.sql:3: unknown column "amout" (did you mean "amount"?)`},
		{"SELECT random()\nFROM t WHERE EXISTS (SELECT\n(ROW(zz)).f1)", schema, "", `q.sql:3: unknown column "zz"`},
		{"WITH unread AS (\nSELECT z FROM t) SELECT 1", schema, "", `q.sql:2: unknown column "z"`},
		{"SELECT x.a FROM t", schema, "", `q.sql:1: unknown table "x"`},
		{"SELECT\na FROM t, u", schema, "", `q.sql:2: column "a" is ambiguous`},
		{"SELECT * FROM t JOIN\nu USING (b)", schema, "", `q.sql:2: unknown column "b"`},
		{"SELECT c FROM t;\nSELECT d FROM t", schema, "", `q.sql:2: unknown column "d"`},
		{"SELECT 'ééééééééé'\nFROM t\nWHERE a = = 1", schema, "", `q.sql:3: syntax error at or near "="`},
		{"SELECT a FROM t WHERE sum(a) > 1", schema, "", "q.sql:1: sum() is not allowed"},
		{"SELECT a FROM t ORDER BY 2", schema, "", "q.sql:1: position 2"},
		{"SELECT 1;\n-- caf\xe9", schema, "", "q.sql:2: byte 0xe9 is not text"},
		{"-- nothing", schema, "", "found no query"},
		{"\n-- coplan: evry 5m\nSELECT 1", schema, "", `q.sql:2: unknown setting "evry" (did you mean "every"?)`},
		{"-- coplan: every 5m, latency 1s\nSELECT 1", schema, "", `put ";" between settings`},
		{"-- coplan: every 5m; times 2\nSELECT 1", schema, "", "q.sql:1: times: the query has a schedule already"},
		{"-- coplan: max-error 5\nSELECT 1", schema, "", `q.sql:1: max-error: "5" is not a share`},
		{"-- coplan: join-order t, v\nSELECT 1 FROM t, u", schema, "", "q.sql:2: join-order: no one join has all of"},
		{"-- coplan: join-order u, t\nSELECT 1 FROM t LEFT JOIN u USING (a)", schema, "", "q.sql:2: join-order: u must come after"},
		{"SELECT 1", schema + "CREATE INDEX ON t (c);", "", `schema.sql:3: table "t" has no column "c"`},
		{"SELECT 1", schema + "CREATE TABLE v (LIKE w, PRIMARY KEY (a));", "", `schema.sql:3: unknown table "w"`},
		{"SELECT 1", schema + "ALTER TABLE t ADD UNIQUE (a) INCLUDE (c), ADD UNIQUE (d);", "", `schema.sql:3: table "t" has no column "c"`},
		{"SELECT 1", schema + "CREATE SCHEMA s CREATE INDEX ON w (a) CREATE TABLE v ();", "", `schema.sql:3: unknown table "w"`},
		{"SELECT 1", "-- coplan: ordered by a + 1\n" + schema, "", `schema.sql:1: "a + 1" is not a list of columns`},
		{"SELECT 1", schema + "CREATE TABLE t ();", "", `schema.sql:3: table "t" is defined twice`},
		{"SELECT 1", "-- coplan: ordered by z\n" + schema, "", `schema.sql:1: table "t" has no column "z"`},
		{"SELECT 1", "COPY t FROM stdin;\n1\n\\.\n", "", "schema.sql:1: the rows of a COPY start here"},
		{"SELECT 1", schema + "\\i more.sql", "", `schema.sql:3: a schema cannot have the psql command \i`},
		{"SET work_mem = '1GB'; ANALYZE t; DELETE FROM u;\nSELECT z FROM t", schema, "", `q.sql:2: unknown column "z"`},
		{"SELECT 1;\nSELCT 2", schema, "", `q.sql:2: syntax error at or near "SELCT"`},
		{"SELECT 1", schema, `{"tables": {"t": {"columns": {"a": {"shares": [2]}}}}}`, `column "a": null_fraction, shares`},
		{"SELECT 1", "PGDMP\x01\x10\x00", "", "schema.sql: this is an archive of pg_dump"},
		{"SELECT\u00a01", schema, "", "the text has no-break spaces"},
		{"{\n\"query_workload\": 1}", schema, "", `q.sql:2:19: query_workload: expected an object, found a number`},
		{"CREATE TABLE n AS SELECT a FROM t;\nSELECT b FROM n", schema, "", `q.sql:2: unknown column "b"`},
		{"DROP TABLE t;\nSELECT a FROM t", schema, "", `q.sql:2: unknown table "t"`},
		{"SELECT 1", "name,rows\nt,3", "", `schema.sql:1: syntax error at or near "name"`},
		{"SELECT * FROM v", schema + "CRATE v (a int);", "", `in the schema: schema.sql:3: syntax error at or near "CRATE"`},
		{"SELECT 1;\nSELECT 'open", schema, "", "q.sql:2: unterminated quoted string"},
		{"SELECT 1;\nSELECT " + strings.Repeat("1 + ", 100_000) + "1", schema, "", "q.sql:2: "},
		{"SELECT 1", schema, "{\"tables\":\n{\"t\": {\"rows\": \"many\"}}}", "stats.json:2:"},
		{"SELECT 1", schema, `{"tables": {"t": {"rows": -1}}}`, `stats.json: table "t": rows`},
		{"SELECT 1", schema, `{"format": "coplan-sql-stats/2", "tables": {}}`, "this release reads"},
		{`{"query_workload": {"language": "promql"}}`, schema, "", "language is SQL"},
	} {
		if _, err := load(t.Context(), input(c.queries, c.schema, c.stats)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %s", c.queries, err, c.want)
		}
	}
}

func TestQueriesThatExplodeAreOpaque(t *testing.T) {
	doubling, squaring, wide := "WITH w0 AS (SELECT id FROM stores)", "SELECT id FROM stores", "SELECT 1 FROM stores t"
	for i := range 70 {
		doubling += fmt.Sprintf(", w%d AS (SELECT a.id FROM w%d a, w%[2]d b)", i+1, i)
		wide += fmt.Sprintf(", stores t%d", i)
		if i < 40 {
			squaring = "SELECT id * id AS id FROM (" + squaring + ") x"
		}
	}
	for _, query := range []string{doubling + " SELECT id FROM w70", squaring, wide, "WITH RECURSIVE w AS (SELECT * FROM w) TABLE w"} {
		if f := planned(t, shop(t, query)).Facts()[0]; f.Opaque == "" {
			t.Errorf("not opaque: %.80s", query)
		}
	}
}

func TestUsersTextStaysInItsComment(t *testing.T) {
	in := shop(t, "SELECT stddev(amount) FROM sales WHERE note <> E'\\nDROP TABLE sales;' GROUP BY store;")
	in.Queries = append(in.Queries, batch.File{Name: "a\nDROP TABLE sales;\r.sql", Text: in.Queries[0].Text})
	_, sql := scriptOf(t, planned(t, in))
	for _, line := range strings.FieldsFunc(sql, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if strings.HasPrefix(strings.TrimSpace(line), "DROP") {
			t.Fatalf("a statement was injected:\n%s", sql)
		}
	}
}

// FuzzLoad checks that any input gives an error, or a valid memo whose plan can be written.
func FuzzLoad(f *testing.F) {
	schema, stats := read(f, examples+"schema.sql"), read(f, examples+"stats.json")
	for _, name := range []string{"testdata/corners.sql", "testdata/opaque.sql", examples + "reports.sql"} {
		for query := range strings.SplitSeq(read(f, name), ";\n") {
			f.Add(query, "", "")
		}
	}
	for _, name := range []string{"guards", "migrations", "search-path", "types", "writes"} {
		definitions, queries, _ := strings.Cut(read(f, "testdata/hazards/"+name+".sql"), "-- queries")
		f.Add(queries, definitions, "")
	}
	f.Add("\\set a 1\nCOPY (SELECT :'a', :b) TO STDOUT", "ALTER TABLE sales ADD CHECK (id > 0) NOT ENFORCED", "")
	f.Add(read(f, "testdata/anything.sql"), "", "")
	f.Add(read(f, "testdata/workload.json"), read(f, "testdata/tables.json"), "")
	f.Add(read(f, examples+"stream-queries.sql"), read(f, examples+"stream-schema.sql"), read(f, examples+"stream-stats.json"))
	f.Fuzz(func(t *testing.T, queries, moreSchema, moreStats string) {
		in := input(queries, schema, stats)
		in.Schemas = append(in.Schemas, batch.File{Name: "more.sql", Text: []byte(moreSchema)})
		if moreStats != "" {
			in.Stats = append(in.Stats, batch.File{Name: "more.json", Text: []byte(moreStats)})
		}
		s, err := load(t.Context(), in)
		if err != nil {
			return
		}
		if err := s.Memo.Validate(); err != nil {
			t.Fatal(err)
		}
		selected, err := coplan.Select(t.Context(), s.Memo, coplan.Options{Strategy: coplan.Greedy})
		if err != nil {
			return
		}
		if r := report.New(s, selected); len(steps(r, space.Panes)) == 0 {
			if _, err := script.New(s.Queries, r.Roots); err != nil {
				t.Fatal(err)
			}
		}
	})
}
