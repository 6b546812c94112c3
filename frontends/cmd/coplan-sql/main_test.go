package main

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/cmd/cli"
	"github.com/coplan/coplan/memo"
)

const (
	examples = "../../../examples/sql/"
	reports  = examples + "reports.sql"
	schema   = examples + "schema.sql"
	stats    = examples + "stats.json"
)

// run runs the command, which must exit with that code, and returns all that it wrote.
func run(t *testing.T, code int, args ...string) string {
	t.Helper()
	var out bytes.Buffer
	if got := cli.Run(t.Context(), cli.Env{Stdin: strings.NewReader(""), Stdout: &out, Stderr: &out}, "coplan-sql", commands, args); got != code {
		t.Fatalf("%q exits with %d, want %d:\n%s", args, got, code, &out)
	}
	return out.String()
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func write(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%.3000s", part, text)
		}
	}
}

func TestPlan(t *testing.T) {
	dir := t.TempDir()
	memoPath, htmlPath := filepath.Join(dir, "memo.json"), filepath.Join(dir, "plan.html")
	args := []string{"plan", reports, "--schema", schema, "--stats", stats, "--gap", "1e-6"}
	contains(t, run(t, 0, args...), "Shared results", "roll up by region", "by-region: every 15m", "saves", "Status: optimal")

	var got struct {
		coplan.Selection
		SQL []struct{ ID string } `json:"sql_queries"`
	}
	if err := json.Unmarshal([]byte(run(t, 0, append(args, "--json", "--emit-memo", memoPath, "--html", htmlPath)...)), &got); err != nil {
		t.Fatal(err)
	}
	m, err := memo.ReadFile(memoPath)
	if err != nil {
		t.Fatal(err)
	}
	again, err := coplan.Select(t.Context(), m, coplan.Options{})
	if err != nil || math.Abs(again.Cost-got.Cost) > 2e-6*got.Cost || len(got.SQL) != len(m.Queries) {
		t.Errorf("the memo's plan is %+v (%v), the command's %+v", again, err, got)
	}
	contains(t, read(t, htmlPath), "category-ranks")

	unchosen := ""
	for line := range strings.Lines(run(t, 0, append(args, "--candidates")...)) {
		if strings.HasPrefix(line, "      by-region/") && strings.Contains(line, "/hash-aggregate") {
			unchosen = strings.Fields(line)[0]
		}
	}
	contains(t, run(t, 0, append(args, "--why-not", unchosen)...), "Why not "+unchosen, "proven dearer")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	script := func(change func(string) string) string {
		queries := write(t, "reports.sql", change(read(t, reports)))
		out := run(t, 0, "script", queries, "--schema", write(t, "s.sql", change(read(t, schema))), "--stats", write(t, "s.json", change(read(t, stats))))
		return strings.Join(strings.Fields(strings.ReplaceAll(out, queries, "")), " ") // The originals keep their spaces.
	}
	want := script(func(s string) string { return s })
	for name, change := range map[string]func(string) string{
		"BOM and CRLF": func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n") },
		"CR":           func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"tabs":         func(s string) string { return strings.ReplaceAll(s, "    ", "\t") },
		"no last ;":    func(s string) string { return strings.TrimRight(s, ";\n") },
	} {
		if diff := cmp.Diff(want, script(change)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestExitCodes(t *testing.T) {
	bad, own := write(t, "bad.sql", "SELECT 1;\nSELECT amont FROM sales"), write(t, "own.sql", "SELECT 1")
	contains(t, run(t, cli.ExitBadInput, "plan", bad, "--schema", schema), `bad.sql:2: unknown column "amont"`)
	contains(t, run(t, cli.ExitBadInput, "plan", reports), "--schema is required")
	contains(t, run(t, cli.ExitBadInput, "plan", "missing.sql", "--schema", schema), "missing.sql")
	contains(t, run(t, cli.ExitBadInput, "plan", own, "--schema", schema, "--why-not", "x"), "no candidate")
	contains(t, run(t, cli.ExitBadInput, "script", own, "--schema", schema, "-o", own), "will not be overwritten")
	contains(t, run(t, cli.ExitInfeasible, "plan", reports, "--schema", schema, "--latency", "1ms"), "no legal plan")
	if out := run(t, cli.ExitBadInput, "stats", "--postgres", "postgres://u:sesame@[broken"); strings.Contains(out, "sesame") {
		t.Errorf("the password is shown: %s", out)
	}
	contains(t, run(t, cli.ExitFailure, "stats", "--postgres", "host="+t.TempDir()), "failed to connect")
}

func TestLimits(t *testing.T) {
	args := []string{"plan", reports, "--schema", schema, "--stats", stats}
	contains(t, run(t, 0, args...), "[2] spool")
	for limit, spools := range map[string]int{"spools=1": 1, "spools=0": 0, "spool_bytes=1": 0} {
		if out := run(t, 0, append(args, "--limit", limit)...); strings.Count(out, "] spool") != spools {
			t.Errorf("with %s, want %d spools:\n%s", limit, spools, out)
		}
	}
	contains(t, run(t, 0, append(args, "--limit", "spools=1")...), "spools: 1 of 1 allowed", "7 readers")
	run(t, 0, append(args, "--sharing=false", "--limit", "spools=1")...)
	contains(t, run(t, cli.ExitBadInput, append(args, "--limit", "spool=1")...), `did you mean "spools"`)
	contains(t, run(t, cli.ExitBadInput, append(args, "--limit", "spools=-1")...), "negative")
	contains(t, run(t, cli.ExitInfeasible, append(args, "--limit", "memory_bytes=1")...), "limit")
}

func TestAScriptComesWithItsNotes(t *testing.T) {
	schema := write(t, "schema.sql", "CREATE TABLE t (day date); CREATE TABLE u (a int CHECK (a > 0) NOT ENFORCED)")
	stats := write(t, "stats.json", `{"tables": {"t": {"columns": {"day": {"min": "01/02/2024"}}}}}`)
	contains(t, run(t, 0, "script", write(t, "q.sql", "TABLE t"), "--schema", schema, "--stats", stats),
		"queries that read u run as written", `the bound "01/02/2024" is ignored`, "TABLE t;")
}

func TestAPasswordIsNeitherShownNorSent(t *testing.T) {
	const url = "postgres://ann:sesame@db/shop"
	for _, args := range [][]string{
		{url}, {"stats", url}, {"plan", reports, "--schema", url}, {"stats", "--postgres=", url}, {"stats", "--postgres=x", url},
		{"stats", "--timeout=" + url}, {"verify", "--set", url + "?a=b"}, {"plan", "--", "--postgres", url},
		{"help", "--postgres=" + url}, {"script", "-o", "--postgres", url}, {"plan", "--every", "--postgres=" + url}, {"verify", "--set=" + url},
		{"stats", "-o", "host=db password=sesame"}, {"plan", "ann:sesame@db/shop"}, {"plan", "jdbc:postgresql:shop?password=sesame"},
	} {
		if err := checkArguments(args); err == nil || strings.Contains(err.Error(), "sesame") {
			t.Errorf("%q: %v", args, err)
		}
	}
	for _, args := range [][]string{
		{"stats", "--postgres", url}, {"stats", "-postgres=" + url}, {"verify", "--json", "--set", "link=" + url},
		{"plan", write(t, "a:b@c.sql", "")},
	} {
		if err := checkArguments(args); err != nil {
			t.Errorf("%q: %v", args, err)
		}
	}

	// No server is here, so a string that is let through fails with another code.
	dir := t.TempDir()
	t.Setenv("PGHOST", dir)
	for _, text := range []string{
		"postgresql+psycopg://ann:sesame@/shop?sslmode=disable", "POSTGRES://ann:sesame@/shop", "jdbc:postgresql:///shop?password=sesame",
		"postgres:/ann:sesame@/shop?a=b", "ann:sesame@/shop", "dbname=" + url, "postgres:///shop;password=sesame", "Server=db;Password=sesame",
		"postgres://:1/sesame@/shop", "postgres://:1/a?sesame@/shop?a=b",
	} {
		if out := run(t, cli.ExitBadInput, "stats", "--postgres", text); strings.Contains(out, "sesame") {
			t.Errorf("the password is shown: %s", out)
		}
	}
	for _, text := range []string{"postgres://ann:se%2Fsame@/a%40b?user=ann@corp", "password='sesame://a:b@c' dbname=shop"} {
		contains(t, run(t, cli.ExitFailure, "stats", "--postgres", text), "failed to connect")
	}
	t.Setenv("PGDATABASE", url)
	run(t, cli.ExitBadInput, "stats", "--postgres", "user=ann")
}

func TestAPlanShowsNoSecretOfTheBatch(t *testing.T) {
	queries := write(t, "q.sql", "SET app.key = 'sesame'; SELECT set_config('app.key', 'sesame', false); ALTER ROLE ann PASSWORD 'sesame'")
	memoPath, htmlPath := write(t, "memo.json", ""), write(t, "plan.html", "")
	out := run(t, 0, "plan", queries, "--schema", schema, "--emit-memo", memoPath, "--html", htmlPath)
	out += run(t, cli.ExitBadInput, "plan", queries, "--schema", write(t, "s.sql", `\setenv PGPASSWORD sesame`))
	if out += read(t, memoPath) + read(t, htmlPath); strings.Contains(out, "sesame") {
		t.Errorf("%.3000s", out)
	}
}

func TestADearQueryHidesNoSaving(t *testing.T) {
	queries := write(t, "q.sql", "SELECT random() FROM log; SELECT a, sum(b) FROM t GROUP BY 1; SELECT sum(b) FROM t")
	args := []string{
		"script", queries, "--schema", write(t, "s.sql", "CREATE TABLE log (n int); CREATE TABLE t (a int, b int)"),
		"--stats", write(t, "s.json", `{"tables": {"log": {"rows": 1e10}, "t": {"rows": 1e6}}}`),
	}
	contains(t, run(t, 0, args...), "CREATE TEMPORARY")
	if out := run(t, 0, append(args, "--gap", "0.01", "--work", "1", "--seed", "7")...); strings.Contains(out, "CREATE TEMPORARY") {
		t.Errorf("the saving is not within the gap:\n%s", out)
	}
}
