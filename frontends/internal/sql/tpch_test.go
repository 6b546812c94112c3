//go:build unix

package sql_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/frontends/internal/sql/batch"
	"github.com/coplan/coplan/frontends/internal/sql/pgtest"
	"github.com/coplan/coplan/frontends/internal/sql/space"
	"github.com/coplan/coplan/memo"
)

// foreignKeyIndexes spare the original queries a scan for each outer row.
const foreignKeyIndexes = `
CREATE INDEX ON lineitem (l_partkey, l_suppkey);
CREATE INDEX ON orders (o_custkey);
CREATE INDEX ON partsupp (ps_suppkey);`

func tpch(t testing.TB) batch.Input {
	t.Helper()
	dir := outside(t, "tpch")
	in := input("", read(t, dir+"/schema.sql"), read(t, dir+"/stats.json"))
	var err error
	if in.Queries, err = batch.ReadFiles([]string{dir + "/queries"}, nil, nil); err != nil || len(in.Queries) != 22 {
		t.Fatalf("%d queries, %v", len(in.Queries), err)
	}
	return in
}

func loadTPCH(t testing.TB, conn *pgx.Conn, in batch.Input, scale float64) {
	t.Helper()
	execute(t, conn, string(in.Schemas[0].Text))
	execute(t, conn, fmt.Sprintf("SET demo.scale = %g; SET session_replication_role = replica", scale))
	execute(t, conn, read(t, "testdata/tpch-data.sql"))
	execute(t, conn, foreignKeyIndexes)
}

// cheapestTree is the textbook bottom-up choice, which is exact when nothing is shared or held.
func cheapestTree(m *memo.Memo) float64 {
	best := map[string]float64{}
	for _, g := range m.Groups {
		best[g.ID] = math.Inf(1)
		for _, c := range g.Candidates {
			cost := c.Usage.CPUOps*m.Prices.CPUOp + c.Usage.ScannedBytes*m.Prices.ScannedByte
			for _, in := range c.Inputs {
				cost += best[in.Group]
			}
			best[g.ID] = min(best[g.ID], cost)
		}
	}
	return best[m.Queries[0].Outputs[0].Group] * 1000 / float64(m.Queries[0].Schedule.EveryMS)
}

func TestTPCHPlans(t *testing.T) {
	all := tpch(t)
	for _, file := range all.Queries {
		one := all
		one.Queries = []batch.File{file}
		s := build(t, one, unshared())
		got, want := solve(t, s, 0).Selection.Cost, cheapestTree(s.Memo)
		if math.Abs(got-want) > 1e-6*want || s.Queries[0].Opaque != "" || len(s.Notes) > 0 {
			t.Errorf("%s costs %g, want %g; opaque %q, notes %q", file.Name, got, want, s.Queries[0].Opaque, s.Notes)
		}
		solve(t, build(t, one, defaults()), 0.01)
	}
	if r := solve(t, build(t, all, defaults()), 0.01); r.Selection.Status != coplan.Optimal || len(steps(r, space.Spool)) == 0 {
		t.Errorf("status %s\n%s", r.Selection.Status, planText(t, r))
	}
}

func TestTPCHRows(t *testing.T) {
	in := tpch(t)
	conn := pgtest.Start(t, "jit=off", "max_parallel_workers_per_gather=0").Connect(t)
	loadTPCH(t, conn, in, 0.02)
	s, results := sameRows(t, conn, in, 0, 0, map[space.Kind]int{})
	requireRows(t, s, results)

	in.Schemas[0].Text = append(in.Schemas[0].Text, foreignKeyIndexes...)
	in.Stats[0].Text = []byte(measured(t, conn))
	for copies := 1; copies <= 2; copies++ {
		repeated := in
		repeated.Queries = slices.Repeat(in.Queries, copies)
		for _, q := range verified(t, conn, solve(t, build(t, repeated, forScript()), 1e-3)).Queries {
			if q.Script.Buffers > 1.2*q.Original.Buffers {
				t.Errorf("in %d copies, %s reads %g buffers for %g", copies, q.ID, q.Script.Buffers, q.Original.Buffers)
			}
		}
	}
}
