//go:build unix

package main

import (
	"encoding/json"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/coplan/coplan/frontends/internal/sql/catalog"
	"github.com/coplan/coplan/frontends/internal/sql/pgtest"
	"github.com/coplan/coplan/frontends/internal/sql/verify"
	"github.com/coplan/coplan/internal/cli"
)

// database is a server with its client programs.
type database struct {
	*pgtest.Server
	t *testing.T
}

func start(t *testing.T) database { return database{pgtest.Start(t), t} }

func (d database) client(program string, args ...string) string {
	d.t.Helper()
	out, err := exec.Command(filepath.Join(d.Bin, program), append(args, "-d", d.URL)...).CombinedOutput()
	if err != nil {
		d.t.Fatalf("%s: %v\n%s", program, err, out)
	}
	return string(out)
}

func (d database) psql(args ...string) string {
	d.t.Helper()
	return d.client("psql", append([]string{"-X", "-q", "-v", "ON_ERROR_STOP=1"}, args...)...)
}

// TestFromServerToScript follows the manual: pg_dump, stats, script, psql.
func TestFromServerToScript(t *testing.T) {
	server := start(t)
	client, psql := server.client, server.psql
	psql("-f", schema, "-c", "SET demo.sales = 30000; SET session_replication_role = replica", "-f", examples+"data.sql", "-c", "CREATE TABLE fresh (a serial)")
	dump, measured, script := write(t, "dump.sql", client("pg_dump", "--schema-only")), write(t, "stats.json", ""), write(t, "script.sql", "")

	contains(t, run(t, 0, "stats", "--postgres", server.URL, "-o", measured), "fresh has no statistics")
	parsed, err := catalog.ParseStats(measured, []byte(read(t, measured)))
	if err != nil {
		t.Fatal(err)
	}
	sales := parsed.Tables["sales"]
	if diff := cmp.Diff(catalog.ColumnStats{Distinct: 731, Width: 4, Min: "2024-01-01", Max: "2025-12-31"}, sales.Columns["day"]); diff != "" || *sales.Rows != 30000 {
		t.Errorf("%v rows; day: %s", *sales.Rows, diff)
	}

	run(t, 0, "script", reports, "--schema", dump, "--stats", measured, "-o", script)
	contains(t, read(t, script), "CREATE TEMPORARY TABLE", "AS MATERIALIZED")
	want := psql("-f", reports)
	if diff := cmp.Diff(want+want, psql("-f", script, "-f", script)); diff != "" {
		t.Errorf("the script, run twice, prints other rows (-original +script):\n%s", diff)
	}
}

const readings = `CREATE TABLE reading (id serial, site int, kind int, value float8);
	INSERT INTO reading (site, kind, value) SELECT i % 5, i % 7, 1.0 / i FROM generate_series(1, 60000) i;
	CREATE TABLE daily (site int, n bigint);
	ANALYZE;`

const nightly = `\set least 2
	DROP TABLE IF EXISTS kinds;
	CREATE TABLE kinds AS SELECT kind, count(*) FROM reading WHERE site >= :'least' GROUP BY 1;
	TRUNCATE daily;
	INSERT INTO daily SELECT site, count(*) FROM reading WHERE site >= :'least' GROUP BY 1;
	COPY (SELECT site, kind, count(*) AS "n,m" FROM reading WHERE site >= :'least' GROUP BY 1, 2 ORDER BY 1, 2)
	TO STDOUT (FORMAT csv, HEADER);
	SELECT * FROM kinds, daily WHERE site <> :'skip' ORDER BY kind, site;
	SELECT round(sum(value)) FROM reading;`

func TestResultsGoSomewhere(t *testing.T) {
	db := start(t)
	db.psql("-c", readings)
	queries, script := write(t, "nightly.sql", nightly), write(t, "script.sql", "")
	run(t, 0, "script", queries, "--postgres", db.URL, "-o", script)
	contains(t, read(t, script), "for nightly-2, nightly-4, nightly-5")
	quiet := []string{"-v", "skip=3", "-c", "SET client_min_messages = warning", "-f"}
	if diff := cmp.Diff(db.psql(append(quiet, queries)...), db.psql(append(quiet, script)...)); diff != "" {
		t.Errorf("-original +script:\n%s", diff)
	}
}

// PostgreSQL truncates no table whose checks are pending.
func TestDeferredChecksRunAsEachStatementEnds(t *testing.T) {
	db := start(t)
	db.psql("-c", "CREATE TABLE site (id int PRIMARY KEY); CREATE TABLE staged (site int REFERENCES site INITIALLY DEFERRED)")
	queries := write(t, "q.sql", "INSERT INTO site SELECT 1; INSERT INTO staged TABLE site; TABLE staged; TRUNCATE staged")
	script := write(t, "script.sql", "")
	run(t, 0, "verify", queries, "--postgres", db.URL)
	run(t, 0, "script", queries, "--postgres", db.URL, "-o", script)
	contains(t, db.psql("-f", script), "(1 row)")
}

func TestVerify(t *testing.T) {
	db := start(t)
	db.psql("-c", readings)
	args := []string{"verify", write(t, "nightly.sql", nightly), "--postgres", db.URL}
	contains(t, run(t, cli.ExitBadInput, args...), "nightly.sql:8: the variable skip has no value")
	args = append(args, "--set", "skip=3")
	contains(t, run(t, 0, args...), "same rows, as written", "coplan_spool_1: 21 rows", "Every query gives the same rows")
	var got verify.Report
	if err := json.Unmarshal([]byte(run(t, 0, append(args, "--json")...)), &got); err != nil {
		t.Fatal(err)
	}
	var rows []int64
	for _, q := range got.Queries {
		rows = append(rows, q.Script.Rows)
	}
	if !got.Same || !slices.Equal(rows, []int64{0, 7, 0, 3, 21, 14, 1}) || got.Script.Buffers > 0.7*got.Original.Buffers {
		t.Errorf("%+v", got)
	}
	contains(t, db.psql("-At", "-c", "SELECT count(*), to_regclass('kinds') IS NULL FROM daily"), "0|t")

	// Stale schema files lead the script astray.
	const pinned = "-- coplan: join-order as planned\n"
	for _, c := range []struct{ queries, schema, want string }{
		{pinned + "SELECT * FROM reading", "CREATE TABLE reading (id int)", "the columns are id"},
		{pinned + "SELECT * FROM daily", "CREATE TABLE daily (gone int)", "in the script, q (q.sql:2) fails"},
		{"SELECT random()", "CREATE TABLE daily ()", " a row: "},
	} {
		queries := write(t, "q.sql", c.queries)
		out := run(t, cli.ExitFailure, "verify", queries, "--schema", write(t, "s.sql", c.schema), "--postgres", db.URL)
		contains(t, strings.ReplaceAll(out, queries, "q.sql"), "DIFFERENT", c.want)
	}
	contains(t, run(t, cli.ExitFailure, "verify", write(t, "q.sql", "SELECT 1 / 0"), "--postgres", db.URL),
		"as written, q (", "division by zero")
}

func TestStatistics(t *testing.T) {
	db := start(t)
	db.psql("-c", `CREATE ROLE clerk LOGIN;
		CREATE TABLE parent (a int); CREATE TABLE child () INHERITS (parent); CREATE TABLE grandchild () INHERITS (child);
		INSERT INTO child SELECT generate_series(1, 30); INSERT INTO grandchild SELECT generate_series(1, 12);
		CREATE TABLE skewed AS SELECT CASE WHEN i % 10 > 0 THEN 0 ELSE i END AS a, i % 500 AS even FROM generate_series(1, 5000) i;
		CREATE TABLE secured AS SELECT 1 AS a; ALTER TABLE secured ENABLE ROW LEVEL SECURITY;
		CREATE TABLE partly AS SELECT 1 AS a, 2 AS b;
		GRANT SELECT ON parent, child, grandchild, skewed, secured TO clerk; GRANT SELECT (a) ON partly TO clerk;
		ANALYZE;
		CREATE TABLE parted (a int) PARTITION BY LIST (a); CREATE TABLE part PARTITION OF parted DEFAULT;
		INSERT INTO parted VALUES (1), (2); ANALYZE part`)
	path := write(t, "stats.json", "")
	contains(t, run(t, 0, "stats", "--postgres", strings.Replace(db.URL, "user=coplan", "user=clerk", 1), "-o", path),
		"secured: row security hides", "partly: pg_stats hides the columns that this role may not SELECT: b\n")
	got, err := catalog.ParseStats(path, []byte(read(t, path)))
	if err != nil {
		t.Fatal(err)
	}
	for table, want := range map[string]float64{"parent": 42, "child": 42, "grandchild": 12, "parted": 2} {
		if rows := got.Tables[table].Rows; rows == nil || *rows != want {
			t.Errorf("%s: %+v, want %g rows", table, got.Tables[table], want)
		}
	}
	skewed := got.Tables["skewed"].Columns
	if !maps.Equal(skewed["a"].Common, map[string]float64{"0": 0.9}) || len(skewed["even"].Common) > 0 {
		t.Errorf("%+v", skewed)
	}
	for value, want := range map[string]string{"0": "(4.5k rows)", "20": "(1 row)"} {
		contains(t, run(t, 0, "plan", write(t, "q.sql", "SELECT FROM skewed WHERE a = "+value), "--postgres", db.URL), want)
	}
}
