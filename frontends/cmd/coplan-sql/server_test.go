//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/coplan/coplan/cmd/cli"
	"github.com/coplan/coplan/frontends/internal/sql/catalog"
	"github.com/coplan/coplan/frontends/internal/sql/pgtest"
	"github.com/coplan/coplan/frontends/internal/sql/verify"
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

// hold runs statements in another session, which stays open.
func (d database) hold(sql string) {
	d.t.Helper()
	if _, err := d.Connect(d.t).Exec(d.t.Context(), sql); err != nil {
		d.t.Fatal(err)
	}
}

// TestFromServerToScript follows the manual: pg_dump, stats, script, psql.
func TestFromServerToScript(t *testing.T) {
	server := start(t)
	client, psql := server.client, server.psql
	psql("-f", schema, "-c", "SET demo.sales = 30000; SET session_replication_role = replica", "-f", examples+"data.sql", "-c", "CREATE TABLE fresh (a serial)")
	dump, measured, script := write(t, "dump.sql", client("pg_dump", "--schema-only")), write(t, "stats.json", ""), write(t, "script.sql", "")

	contains(t, run(t, 0, "stats", "--postgres", server.URL, "--values", "-o", measured), "fresh has no statistics")
	parsed, err := catalog.ParseStats(measured, []byte(read(t, measured)))
	if err != nil {
		t.Fatal(err)
	}
	sales := parsed.Tables["sales"]
	if diff := cmp.Diff(catalog.ColumnStats{Distinct: 731, Width: 4, Min: "2024-01-01", Max: "2025-12-31"}, sales.Columns["day"]); diff != "" || *sales.Rows != 30000 {
		t.Errorf("%v rows; day: %s", *sales.Rows, diff)
	}

	run(t, 0, "stats", "--postgres", server.URL, "-o", measured)
	grown := write(t, "grown.json", `{"tables": {"sales": {"rows": 1e6}}}`)
	contains(t, run(t, 0, "script", reports, "--schema", dump, "--stats", measured, "--stats", grown, "-o", script), "7 readers")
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
	SELECT kind, count(*) FROM reading WHERE site >= :'least' GROUP BY 1 ORDER BY 1;
	SELECT * FROM kinds, daily WHERE site <> :'skip' ORDER BY kind, site;
	SELECT round(sum(value)) FROM reading;`

func TestResultsGoSomewhere(t *testing.T) {
	db := start(t)
	db.psql("-c", readings)
	queries, script := write(t, "nightly.sql", nightly), write(t, "script.sql", "")
	run(t, 0, "script", queries, "--postgres", db.URL, "-o", script)
	contains(t, read(t, script), "for nightly-5, nightly-6")
	quiet := []string{"-v", "skip=3", "-c", "SET client_min_messages = warning", "-f"}
	if diff := cmp.Diff(db.psql(append(quiet, queries)...), db.psql(append(quiet, script)...)); diff != "" {
		t.Errorf("-original +script:\n%s", diff)
	}
}

func verified(t *testing.T, args ...string) (got verify.Report) {
	t.Helper()
	if err := json.Unmarshal([]byte(run(t, 0, append(args, "--json")...)), &got); err != nil {
		t.Fatal(err)
	}
	return got
}

func TestVerify(t *testing.T) {
	db := start(t)
	db.psql("-c", readings)
	args := []string{"verify", write(t, "nightly.sql", nightly), "--postgres", db.URL}
	contains(t, run(t, cli.ExitBadInput, args...), "nightly.sql:9: the variable skip has no value")
	args = append(args, "--set", "skip=3")
	contains(t, run(t, 0, args...), "same rows, as written", "coplan_spool_1: 21 rows", "Left out: nightly-3 (", "nightly.sql:4): it may write",
		`it fails: ERROR: relation "kinds" does not exist`, "3 statements ran, with the same rows; 5 did not")
	contains(t, db.psql("-At", "-c", "SELECT count(*), to_regclass('kinds') IS NULL FROM daily"), "0|t")

	got := verified(t, append(args, "--commit-writes")...)
	var rows []int64
	for _, q := range got.Queries {
		rows = append(rows, q.Script.Rows)
	}
	if !got.Same || !slices.Equal(rows, []int64{0, 7, 0, 3, 21, 7, 14, 1}) || got.Script.Buffers > 0.8*got.Original.Buffers {
		t.Errorf("%+v", got)
	}
	contains(t, db.psql("-At", "-c", "SELECT count(*), to_regclass('kinds') IS NULL FROM daily"), "3|f")
	contains(t, run(t, cli.ExitBadInput, "verify", write(t, "q.sql", "\\copy daily TO saved.csv\nTRUNCATE daily"), "--postgres", db.URL, "--commit-writes"),
		`q.sql:1: only psql can run \copy`)

	// Settings and \gset reach the queries, and a clock that moves on is no difference.
	const recent = "SELECT %s, count(*) FROM reading WHERE site < :'n' AND kind < current_setting('app.k')::int " +
		"AND id < extract(microseconds FROM now()) %% 60000 GROUP BY 1;"
	got = verified(t, "verify", write(t, "q.sql", "SET app.k = 9; SELECT 5 AS n \\gset\n"+fmt.Sprintf(recent+recent, "site", "kind")), "--postgres", db.URL)
	if len(got.Queries) != 4 || len(got.Spools) != 1 {
		t.Errorf("%+v", got)
	}

	// Stale schema files lead the script astray.
	db.psql("-c", "CREATE FUNCTION bump() RETURNS text RETURN set_config('app.x', concat(current_setting('app.x', true), 'x'), true)")
	const pinned = "-- coplan: join-order as planned\n"
	for _, c := range []struct{ queries, schema, want string }{
		{pinned + "SELECT * FROM reading", "CREATE TABLE reading (id int)", "the columns are id"},
		{pinned + "SELECT * FROM daily", "CREATE TABLE daily (gone int)", "in the script, q (q.sql:2) fails"},
		// In one transaction, the originals would count up as the script does.
		{"SELECT site, count(*) FROM reading GROUP BY 1; SELECT bump(); SELECT bump(); SELECT count(*) FROM reading",
			"CREATE TABLE reading (site int); CREATE FUNCTION bump() RETURNS text IMMUTABLE RETURN ''", ` a row: "x`},
	} {
		queries := write(t, "q.sql", c.queries)
		out := run(t, cli.ExitFailure, "verify", queries, "--schema", write(t, "s.sql", c.schema), "--postgres", db.URL)
		contains(t, strings.ReplaceAll(out, queries, "q.sql"), "DIFFERENT", c.want)
	}
	contains(t, run(t, cli.ExitFailure, "verify", write(t, "q.sql", "SELECT 1 / 0"), "--postgres", db.URL),
		"as written, q (", "division by zero")
}

func TestVerifyHarmsNothing(t *testing.T) {
	db := start(t)
	db.psql("-c", readings, "-c", "CREATE VIEW ticket AS SELECT nextval('reading_id_seq') AS n")
	queries := write(t, "q.sql", `SET default_transaction_read_only = off; SET lock_timeout = 0; TRUNCATE reading;
		SELECT setval('reading_id_seq', 1); COMMIT; SELECT pg_stat_reset(); SELECT n FROM ticket; SELECT count(*) FROM reading`)
	// By this file, nothing shows that the view writes.
	args := []string{"verify", queries, "--postgres", db.URL, "--schema", write(t, "s.sql", "CREATE TABLE ticket (n int); CREATE TABLE reading ()")}
	var reasons []string
	for _, o := range verified(t, args...).LeftOut {
		reasons = append(reasons, o.ID+" "+o.Reason)
	}
	if diff := cmp.Diff([]string{"q-3 it may write", "q-4 it may write", "q-5 it may write", "q-6 it may write", "q-7 it writes"}, reasons); diff != "" {
		t.Error(diff)
	}
	contains(t, db.psql("-At", "-c", "SELECT count(*), nextval('reading_id_seq') FROM reading"), "60000|60001")

	db.hold("BEGIN; LOCK reading")
	contains(t, run(t, cli.ExitFailure, args...), "as written, q-8 (", "lock timeout")
}

func TestUnrelatedObjectsStopNothing(t *testing.T) {
	db := start(t)
	db.psql("-c", "CREATE DATABASE bytes ENCODING SQL_ASCII TEMPLATE template0")
	db.URL = strings.Replace(db.URL, "///postgres", "///bytes", 1)
	db.psql("-c", readings, "-c", `CREATE TABLE busy (note text); CREATE VIEW idle AS TABLE busy; CREATE VIEW sites AS SELECT site FROM reading;
		CREATE SEQUENCE tickets; CREATE TABLE old AS SELECT E'caf\351'::text AS word FROM generate_series(1, 9); ANALYZE`,
		"-c", "CREATE TABLE \"caf\xe9\" (a int)")
	db.hold("BEGIN; TRUNCATE busy")
	queries := write(t, "q.sql", "SELECT last_value FROM tickets; TABLE old; SELECT count(*) FROM sites; SELECT max(site) FROM sites")
	contains(t, run(t, 0, "verify", queries, "--postgres", db.URL), "coplan_spool_1", "Every query gives the same rows")
	contains(t, run(t, 0, "stats", "--postgres", db.URL, "--values"), `"shares": [`)
}

func TestStatisticsHoldNoData(t *testing.T) {
	db := start(t)
	db.psql("-c", `CREATE TABLE staff AS SELECT CASE WHEN i % 4 > 0 THEN 'token-a' ELSE 'token-b' END AS token, 987000 + i AS salary,
		date '1971-01-01' + i AS born FROM generate_series(1, 400) i; ANALYZE`)
	out := run(t, 0, "stats", "--postgres", db.URL)
	if contains(t, out, "0.75", "0.25", `"days": 512`); regexp.MustCompile("token-|987|197").MatchString(out) {
		t.Error(out)
	}
	path := filepath.Join(t.TempDir(), "stats.json")
	run(t, 0, "stats", "--postgres", db.URL, "--values", "-o", path)
	contains(t, read(t, path), "token-a", "987400")
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Error(info, err)
	}
}

func TestNoTableCopiesTOAST(t *testing.T) {
	db := start(t)
	db.psql("-c", `CREATE TABLE mail (id int, folder text, subject text, body text); ALTER TABLE mail ALTER body SET STORAGE EXTERNAL;
		INSERT INTO mail SELECT i, i % 3, md5(i::text), CASE WHEN i % 20 = 0 THEN repeat('x', 5000) END FROM generate_series(1, 60000) i; ANALYZE`)
	const query = "SELECT %s FROM mail WHERE subject ILIKE '%%ab%%' ORDER BY id %% %d, id LIMIT 2;"
	for columns, shared := range map[string]bool{"folder": true, "body": false, "upper(body)": false} {
		queries := ""
		for n := range 4 {
			queries += fmt.Sprintf(query, columns, n+2)
		}
		if out := run(t, 0, "script", write(t, "q.sql", queries), "--postgres", db.URL); strings.Contains(out, "TEMPORARY") != shared {
			t.Error(out)
		}
	}
	// These statistics hide the TOAST, so the script copies it, and verify must show that.
	queries := write(t, "q.sql", strings.ReplaceAll(fmt.Sprintf(query+query+query, "body", 2, "body", 3, "body", 4), "ab", "a"))
	got := verified(t, "verify", queries, "--postgres", db.URL, "--stats", write(t, "s.json", `{"tables": {"mail": {"rows": 1e6}}}`))
	if len(got.Spools) != 1 || got.Script.Buffers < 2*got.Original.Buffers {
		t.Errorf("%+v", got)
	}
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
	contains(t, run(t, 0, "stats", "--postgres", strings.Replace(db.URL, "user=coplan", "user=clerk", 1), "--values", "-o", path),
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
