//go:build unix

package sql_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/coplan/coplan/frontends/internal/sql/batch"
	"github.com/coplan/coplan/frontends/internal/sql/pgtest"
	"github.com/coplan/coplan/frontends/internal/sql/script"
)

var scale = flag.Float64("scale", 0.1, "the scale factor of the benchmark derived from TPC-H")

// clock reads a time that only goes up.
type clock func() time.Duration

// serverCPU is the CPU time of the connection's process, where Linux tells it.
func serverCPU(b *testing.B, conn *pgx.Conn) clock {
	return func() (used time.Duration) {
		text, err := os.ReadFile(fmt.Sprintf("/proc/%d/schedstat", conn.PgConn().PID()))
		if err == nil {
			_, err = fmt.Sscan(string(text), &used)
		}
		if err != nil {
			b.Skipf("the server's CPU time is not known: %v", err)
		}
		return used
	}
}

// race times the original queries and the script in turn, on the statistics of the server.
func race(b *testing.B, conn *pgx.Conn, in batch.Input, now clock) {
	in.Stats[0].Text = []byte(measured(b, conn))
	s := build(b, in, forScript())
	r := solve(b, s, 1e-3)
	compared := verified(b, conn, r)
	parts, _ := scriptOf(b, r)
	planned := statementsOf(parts)
	var written []script.Statement
	for _, q := range s.Queries {
		written = append(written, script.Statement{SQL: q.Text, Query: q})
	}
	// Each statement counts with its fastest run, which others on the machine disturb least.
	fastest := [2][]time.Duration{make([]time.Duration, len(written)), make([]time.Duration, len(planned))}
	for b.Loop() {
		for side, statements := range [][]script.Statement{written, planned} {
			execute(b, conn, "BEGIN")
			for i, stmt := range statements {
				start := now()
				execute(b, conn, stmt.SQL)
				if took := now() - start; fastest[side][i] == 0 || took < fastest[side][i] {
					fastest[side][i] = took
				}
			}
			execute(b, conn, "ROLLBACK")
		}
	}
	var ms [2]float64
	for side, times := range fastest {
		for _, took := range times {
			ms[side] += took.Seconds() * 1000
		}
	}
	each := ""
	for i, stmt := range planned {
		if at := slices.IndexFunc(written, func(w script.Statement) bool { return w.Query == stmt.Query }); at >= 0 {
			each += fmt.Sprintf(" %s %d/%d", stmt.Query.ID, fastest[0][at].Milliseconds(), fastest[1][i].Milliseconds())
		}
	}
	b.Log("ms, original/script:" + each)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ms[0], "originals-ms")
	b.ReportMetric(ms[1], "script-ms")
	b.ReportMetric(ms[0]/ms[1], "speedup")
	b.ReportMetric(compared.Original.Buffers, "originals-buffers")
	b.ReportMetric(compared.Script.Buffers, "script-buffers")
	worst := 0.0
	for _, q := range compared.Queries {
		worst = max(worst, q.Script.Buffers/q.Original.Buffers)
	}
	b.ReportMetric(worst, "worst-buffer-ratio")
}

// races compares CPU time on one core, and time on the clock with the server's default workers.
func races(b *testing.B, conn *pgx.Conn, in batch.Input) {
	execute(b, conn, "VACUUM ANALYZE")
	b.Run("cpu", func(b *testing.B) {
		execute(b, conn, "SET max_parallel_workers_per_gather = 0")
		race(b, conn, in, serverCPU(b, conn))
	})
	b.Run("clock", func(b *testing.B) {
		execute(b, conn, "RESET max_parallel_workers_per_gather")
		start := time.Now()
		race(b, conn, in, func() time.Duration { return time.Since(start) })
	})
}

func BenchmarkReports(b *testing.B) {
	conn := pgtest.Start(b, "shared_buffers=1GB").Connect(b)
	loadShop(b, conn, 1_000_000)
	races(b, conn, shop(b, read(b, examples+"reports.sql")))
}

func BenchmarkTPCH(b *testing.B) {
	in := tpch(b)
	conn := pgtest.Start(b, "shared_buffers=1GB").Connect(b)
	loadTPCH(b, conn, in, *scale)
	in.Schemas[0].Text = append(in.Schemas[0].Text, foreignKeyIndexes...)
	races(b, conn, in)
}
