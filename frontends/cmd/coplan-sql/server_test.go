//go:build unix

package main

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/coplan/coplan/frontends/internal/sql/catalog"
	"github.com/coplan/coplan/frontends/internal/sql/pgtest"
)

// TestFromServerToScript follows the manual: pg_dump, stats, script, psql.
func TestFromServerToScript(t *testing.T) {
	server := pgtest.Start(t)
	client := func(program string, args ...string) string {
		t.Helper()
		out, err := exec.Command(filepath.Join(server.Bin, program), append(args, "-d", server.URL)...).CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", program, err, out)
		}
		return string(out)
	}
	psql := func(args ...string) string {
		t.Helper()
		return client("psql", append([]string{"-X", "-q", "-v", "ON_ERROR_STOP=1"}, args...)...)
	}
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
