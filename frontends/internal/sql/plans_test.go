package sql_test

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/frontends/internal/sql/batch"
	"github.com/coplan/coplan/frontends/internal/sql/report"
	"github.com/coplan/coplan/frontends/internal/sql/script"
	"github.com/coplan/coplan/frontends/internal/sql/space"
	"github.com/coplan/coplan/internal/golden"
)

func scriptOf(t testing.TB, r *report.Report) (script.Script, string) {
	t.Helper()
	s, err := script.New(r.Queries, r.Roots)
	var text strings.Builder
	if err == nil {
		err = s.Write(&text)
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, planText(t, r))
	}
	return s, text.String()
}

func eachFile(t *testing.T, pattern string, test func(t *testing.T, queries, goldenPath string)) {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no files match %s: %v", pattern, err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) { test(t, read(t, path), strings.TrimSuffix(path, ".sql")+".golden") })
	}
}

func TestRewrites(t *testing.T) {
	eachFile(t, "testdata/rewrites/*.sql", func(t *testing.T, queries, goldenPath string) {
		r := planned(t, shop(t, queries))
		var text strings.Builder
		if err := r.WriteCandidates(&text); err != nil {
			t.Fatal(err)
		}
		_, sql := scriptOf(t, r)
		golden.Check(t, goldenPath, planText(t, r)+sql+"\n"+text.String())
	})
}

func requireIncremental(t *testing.T, r *report.Report) {
	t.Helper()
	for _, f := range r.Facts() {
		if !f.Incremental {
			t.Errorf("%s %s", f.ID, f.Summary())
		}
	}
}

func TestStreaming(t *testing.T) {
	schema, all := read(t, "testdata/streaming/schema.ddl"), ""
	unordered := strings.ReplaceAll(schema, "coplan:", "")
	eachFile(t, "testdata/streaming/*.sql", func(t *testing.T, query, goldenPath string) {
		all += query
		r := planned(t, input(query, schema, ""))
		requireIncremental(t, r)
		golden.Check(t, goldenPath, planText(t, r))
		for _, stats := range []string{
			`{"tables": {"visits": {"rows": 500, "columns": {"ts_bucket": {"distinct": 1}, "town": {"distinct": 5}}}, "members": {"rows": 3}}}`,
			`{"tables": {"visits": {"rows": 1e9, "columns": {"ts": {"distinct": 1e8}, "ts_bucket": {"distinct": 1e5}}}, "members": {"rows": 1e9}}}`,
		} {
			requireIncremental(t, planned(t, input(query, schema, stats)))
		}
		if f := planned(t, input(query, unordered, "")).Facts()[0]; f.Incremental {
			t.Error("incremental, though no order is declared")
		}
	})
	const fewGroups = `{"tables": {"visits": {"rows": 1e7, "columns": {"ts": {"distinct": 100}, "ts_bucket": {"distinct": 10}, "town": {"distinct": 5}}}}}`
	together := planned(t, input(all, schema, fewGroups))
	if requireIncremental(t, together); len(steps(together, space.Spool)) == 0 {
		t.Error("the batch shares nothing")
	}
	opts := defaults()
	opts.AllowBlocking = true
	if blocking := solve(t, build(t, input(all, schema, fewGroups), opts), 0); blocking.Selection.Cost >= together.Selection.Cost {
		t.Error("allowing roll-ups that block saves nothing")
	}
}

func TestWhatBlocks(t *testing.T) {
	schema := read(t, "testdata/streaming/schema.ddl") + "CREATE TABLE towns (town text, land text);"
	for query, want := range map[string]string{
		"SELECT town, count(*) FROM visits GROUP BY town":                                                 "blocks at: hash aggregate by town",
		"SELECT ts FROM visits ORDER BY ts DESC":                                                          "blocks at: sort by ts DESC",
		"SELECT ts % 10, count(*) FROM visits GROUP BY 1":                                                 "blocks at: hash aggregate by ts % 10",
		"SELECT id, count(*) FROM members GROUP BY id":                                                    "blocks at: hash aggregate by id",
		"SELECT ts, age FROM visits ORDER BY ts / 10, ts, age":                                            "incremental",
		"SELECT ts FROM visits ORDER BY -ts DESC":                                                         "incremental",
		"SELECT id, count(*) FROM members WHERE id_bucket = 3 GROUP BY id":                                "incremental",
		"SELECT sum(age) OVER (ORDER BY ts ROWS BETWEEN 1 PRECEDING AND UNBOUNDED FOLLOWING) FROM visits": "blocks at: window in order of ts",
		"SELECT ts, land, count(*) FROM visits JOIN towns USING (town) GROUP BY 1, 2":                     "incremental",
		"SELECT ts, count(*) FROM visits JOIN members ON id_bucket = ts GROUP BY 1":                       "incremental",
		"SELECT ts FROM visits JOIN members USING (age)":                                                  "blocks at: hash join on visits.age = members.age",
	} {
		if got := planned(t, input(query, schema, `{"tables": {"towns": {"rows": 50}}}`)).Facts()[0].Summary(); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", query, got, want)
		}
	}
}

func scansOf(r *report.Report, table string) int {
	return len(slices.DeleteFunc(steps(r, space.Scan), func(s *space.Step) bool { return s.Rel.Table.Name != table }))
}

func TestATableJoinedTwiceIsScannedOnce(t *testing.T) {
	const (
		schema = "CREATE TABLE t1 (k int); CREATE TABLE t2 (k int, link int, body text);"
		query  = "SELECT * FROM t1 JOIN t2 a ON t1.k = a.k JOIN t2 b ON a.link = b.link"
		stats  = `{"tables": {"t1": {"rows": 1000}, "t2": {"rows": 100000, "columns": {"k": {"distinct": 1e5}, "link": {"distinct": 1e5}}}}}`
	)
	r := planned(t, input(query, schema, stats))
	if scansOf(r, "t2") != 1 || len(steps(r, space.ReadSpool)) != 2 {
		t.Fatalf("t2 is not scanned once and read twice:\n%s", planText(t, r))
	}
	if spool := steps(r, space.Spool)[0].Node; spool.CostByTerm.Held == 0 || spool.PerSecond != r.Roots[0].Node.PerSecond {
		t.Errorf("the spool must pay for its buffer and run once: %+v", spool)
	}
	if _, sql := scriptOf(t, r); strings.Count(sql, " t2 ") != 1 {
		t.Errorf("the script does not name t2 once:\n%s", sql)
	}
	dearMemory := defaults()
	dearMemory.Prices.MemoryByteSecond *= 1e4
	if r := solve(t, build(t, input(query, schema, stats), dearMemory), 0); scansOf(r, "t2") != 2 {
		t.Errorf("with dear memory, scanning again should win:\n%s", planText(t, r))
	}
}

func TestQueriesOnOtherSchedulesShareNothing(t *testing.T) {
	const query = "SELECT store, stddev(amount) FROM sales GROUP BY store;\n"
	for other, want := range map[string]int{"every 5m": 1, "every 7m": 2} {
		if r := planned(t, shop(t, "-- coplan: every 5m\n"+query+"-- coplan: "+other+"\n"+query)); scansOf(r, "sales") != want {
			t.Errorf("beside %s, want %d scans:\n%s", other, want, planText(t, r))
		}
	}
}

func TestVolatileFunctionsAreNeverShared(t *testing.T) {
	for call, wantShared := range map[string]bool{"random()": false, "nextval('n')": false, "mystery()": false, "pi()": true} {
		query := "SELECT store, stddev(amount) FROM sales WHERE amount > " + call + " GROUP BY store;"
		r := planned(t, shop(t, query+query))
		_, sql := scriptOf(t, r)
		if shared := sql != query+query; shared != wantShared || (r.Facts()[0].Opaque == "") != wantShared {
			t.Errorf("%s: shared is %v\n%s", call, shared, sql)
		}
	}
}

func TestALatencyBoundBuysJustTheWorkersItNeeds(t *testing.T) {
	in := shop(t, "SELECT region, sum(amount) FROM sales s JOIN stores st ON st.id = s.store GROUP BY region")
	relaxed := planned(t, in).Selection
	previous, previousCost := 0, 0.0
	for _, share := range []float64{1.01, 0.9, 0.5, 0.3} {
		in.MaxLatency = time.Duration(share * relaxed.Queries[0].LatencyMS * float64(time.Millisecond))
		r, extra := planned(t, in), 0
		for _, s := range space.StepsOf(r.Roots[0]) {
			extra += s.Workers - 1
		}
		if share > 1 && extra != 0 || share < 1 && (extra <= previous || r.Selection.Cost <= previousCost) {
			t.Errorf("at %g of the serial latency: %d extra workers after %d\n%s", share, extra, previous, planText(t, r))
		}
		previous, previousCost = extra, r.Selection.Cost
	}
	in.MaxLatency = time.Millisecond
	if _, err := coplan.Select(t.Context(), build(t, in, defaults()).Memo, coplan.Options{}); !errors.Is(err, coplan.ErrInfeasible) {
		t.Errorf("a bound of 1ms: %v", err)
	}
}

func TestALargeJoinFallsBackToGreedy(t *testing.T) {
	query := "SELECT count(*) FROM sales s"
	for i := range 30 {
		query += fmt.Sprintf(" JOIN stores t%[1]d ON t%[1]d.id = s.store + %[1]d", i)
	}
	r := planned(t, shop(t, query))
	if len(r.Notes) != 1 || !strings.Contains(r.Notes[0], "greedy") || len(steps(r, space.HashJoin))+len(steps(r, space.IndexJoin)) != 30 {
		t.Errorf("notes %q\n%s", r.Notes, planText(t, r))
	}
}

func streams(t *testing.T) batch.Input {
	t.Helper()
	return input(read(t, examples+"stream-queries.sql"), read(t, examples+"stream-schema.sql"), read(t, examples+"stream-stats.json"))
}

func TestSketches(t *testing.T) {
	in := streams(t)
	r := planned(t, in)
	golden.Check(t, "testdata/sketches.golden", planText(t, r))
	if _, err := script.New(r.Queries, r.Roots); err == nil {
		t.Error("a plan with sketches became a script")
	}
	for _, change := range [][2]string{{"; max-error 5%", ""}, {"count(DISTINCT visitor)", "count(DISTINCT visitor) - 9"}, {"at >= now() - ", "at <= now() - "}} {
		in.Queries[0].Text = bytes.ReplaceAll(streams(t).Queries[0].Text, []byte(change[0]), []byte(change[1]))
		if r := planned(t, in); len(steps(r, space.Panes)) > 0 {
			t.Errorf("a sketch serves %q", change[1])
		}
	}
}

func TestASAPPlannerWorkload(t *testing.T) {
	r := planned(t, input(read(t, "testdata/workload.json"), read(t, "testdata/tables.json"), ""))
	golden.Check(t, "testdata/workload.golden", planText(t, r))
}

func TestRollupHeavy(t *testing.T) {
	dir := outside(t, "asap") + "/paper-rollupheavy-first7-"
	r := planned(t, input(read(t, dir+"workload-01.json"), read(t, dir+"tables.json"), ""))
	if merges, chains := len(steps(r, space.MergePanes)), len(steps(r, space.Panes)); merges != 7 || chains > 3 {
		t.Errorf("%d queries merge %d chains:\n%s", merges, chains, planText(t, r))
	}
}

func TestTheSameInputGivesTheSameMemo(t *testing.T) {
	write := func() string {
		var text strings.Builder
		in := shop(t, read(t, examples+"reports.sql")+read(t, "testdata/rewrites/subqueries.sql")+read(t, "testdata/rewrites/workers.sql"))
		if err := build(t, in, defaults()).Memo.Write(&text); err != nil {
			t.Fatal(err)
		}
		return text.String()
	}
	if diff := cmp.Diff(write(), write()); diff != "" {
		t.Error(diff)
	}
}
