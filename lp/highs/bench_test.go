//go:build unix

package highs_test

import (
	"context"
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"syscall"
	"testing"
	"time"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/highs"
	"github.com/coplan/coplan/lp/mpsfile"
	"github.com/coplan/coplan/tests/testenv"
)

// The large model is a facility location problem: 500,500 variables, 501,000
// rows and 1,500,000 nonzeros.
const sites, clients = 500, 1000

func distance(site, client int) float64 { return 1 + float64((site*7919+client*104729)%9973)/7 }

// The ways to write the large model, from the quickest to the most carefree.
const (
	buffered = "buffered" // Grow, and AddRow from one buffer
	reserved = "reserved" // Grow, and expressions
	growing  = "growing"  // expressions alone
)

func largeModel(style string) *lp.Model {
	m := lp.NewModel("facilities")
	if style != growing {
		m.Grow(sites*(clients+1), clients*(sites+1), 3*sites*clients)
	}
	open := m.Binaries("open", sites)
	for _, y := range open {
		m.AddObjective(y.Times(1000))
	}
	if style == buffered {
		serveFromBuffer(m, open)
		return m
	}
	serve := make([]lp.Var, sites)
	for c := range clients {
		for s := range sites {
			serve[s] = m.Continuous("serve", 0, 1)
			m.AddObjective(serve[s].Times(distance(s, c)))
			m.LE("needs_site", serve[s], open[s])
		}
		m.EQ("served", lp.SumOf(serve), lp.Const(1))
	}
	return m
}

func serveFromBuffer(m *lp.Model, open []lp.Var) {
	row := make([]lp.Term, sites)
	for c := range clients {
		for s := range sites {
			serve := m.Continuous("serve", 0, 1)
			m.AddObjective(serve.Times(distance(s, c)))
			m.AddRow("needs_site", -lp.Inf, 0, serve.Times(1), open[s].Times(-1))
			row[s] = serve.Times(1)
		}
		m.AddRow("served", 1, 1, row...)
	}
}

// largeArrays is the same model, filled in by hand at its exact size.
func largeArrays() (*lp.Problem, []int32) {
	const n, rows, nonzeros = sites * (clients + 1), clients * (sites + 1), 3 * sites * clients
	cost, lower, upper, integer := make([]float64, n), make([]float64, n), make([]float64, n), make([]int32, n)
	rowLower, rowUpper, start := make([]float64, 0, rows), make([]float64, 0, rows), make([]int32, 1, rows+1)
	index, value := make([]int32, 0, nonzeros), make([]float64, 0, nonzeros)
	endRow := func(lo, hi float64) {
		rowLower, rowUpper, start = append(rowLower, lo), append(rowUpper, hi), append(start, int32(len(index)))
	}
	for s := range sites {
		cost[s], upper[s], integer[s] = 1000, 1, 1
	}
	for c := range clients {
		first := sites * (c + 1)
		for s := range sites {
			cost[first+s], upper[first+s] = distance(s, c), 1
			index, value = append(index, int32(first+s), int32(s)), append(value, 1, -1)
			endRow(-lp.Inf, 0)
		}
		for s := range sites {
			index, value = append(index, int32(first+s)), append(value, 1)
		}
		endRow(1, 1)
	}
	return &lp.Problem{
		Cost: cost, Lower: lower, Upper: upper, RowLower: rowLower, RowUpper: rowUpper, RowStart: start, Index: index, Value: value,
	}, integer
}

// cpuTime counts all threads, the collector's and HiGHS's too, and is steady on a busy machine.
func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// race runs two jobs in turn, each with a new HiGHS that prepare has seen, and
// reports the ratio of their best CPU times.
func race(b *testing.B, prepare, ours, theirs func(*highs.Raw) error) {
	testenv.Solver(b, "highs")
	best := [2]time.Duration{time.Hour, time.Hour}
	for b.Loop() {
		for i, job := range []func(*highs.Raw) error{ours, theirs} {
			raw, err := highs.NewRaw()
			if err == nil && prepare != nil {
				err = prepare(raw)
			}
			if err != nil {
				b.Fatal(err)
			}
			debug.FreeOSMemory() // both start cold, as a program does
			start := cpuTime(b)
			if err := job(raw); err != nil {
				b.Fatal(err)
			}
			best[i] = min(best[i], cpuTime(b)-start)
			raw.Close()
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(best[0].Seconds()*1e3, "ours-ms")
	b.ReportMetric(best[1].Seconds()*1e3, "theirs-ms")
	b.ReportMetric(best[0].Seconds()/best[1].Seconds(), "ratio")
}

// BenchmarkHandOver builds a model and hands it to HiGHS, against filling the
// raw arrays and handing those over.
func BenchmarkHandOver(b *testing.B) {
	for _, name := range []string{buffered, reserved, growing} {
		b.Run(name, func(b *testing.B) {
			race(b, nil, func(raw *highs.Raw) error {
				_, err := lp.Solve(b.Context(), largeModel(name), raw, lp.Options{})
				return err
			}, func(raw *highs.Raw) error { return raw.Pass(largeArrays()) })
		})
	}
}

var files = flag.String("files", "", "a glob of MPS files for BenchmarkFiles")

// BenchmarkFiles reads and solves each file, against HiGHS alone. The target is a ratio of 1.3 over MIPLIB.
func BenchmarkFiles(b *testing.B) {
	paths, err := filepath.Glob(*files)
	if err != nil || *files != "" && len(paths) == 0 {
		b.Fatalf("-files %q matches nothing (%v)", *files, err)
	}
	solver := testenv.Solver(b, "highs")
	for _, path := range paths {
		b.Run(filepath.Base(path), func(b *testing.B) {
			race(b, nil, func(*highs.Raw) error {
				p, err := mpsfile.ReadFile(path)
				if err == nil {
					_, err = lp.Solve(b.Context(), p.Model(), solver, lp.Options{})
				}
				return err
			}, func(raw *highs.Raw) error { return errors.Join(raw.Read(path), raw.Run()) })
		})
	}
}

func writeFile(path string, p *lp.Problem) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(mpsfile.Write(f, p), f.Close())
}

// BenchmarkMPS writes and reads the large model, against HiGHS's own code.
func BenchmarkMPS(b *testing.B) {
	p, path := largeModel(buffered).Problem(), filepath.Join(b.TempDir(), "large.mps")
	b.Run("write", func(b *testing.B) {
		race(b, func(raw *highs.Raw) error { return raw.Pass(largeArrays()) },
			func(*highs.Raw) error { return writeFile(path, p) },
			func(raw *highs.Raw) error { return raw.Write(path) })
	})
	b.Run("read", func(b *testing.B) {
		if err := writeFile(path, p); err != nil {
			b.Fatal(err)
		}
		race(b, nil, func(*highs.Raw) error {
			_, err := mpsfile.ReadFile(path)
			return err
		}, func(raw *highs.Raw) error { return raw.Read(path) })
	})
}

// BenchmarkCancel cancels a covering problem inside its root LP, where HiGHS
// does not listen, and reports how late the answer is.
func BenchmarkCancel(b *testing.B) {
	solver, rng := testenv.Solver(b, "highs"), rand.New(rand.NewPCG(1, 1))
	m := lp.NewModel("cover")
	x := m.Binaries("x", 4000)
	for _, v := range x {
		m.AddObjective(v.Times(1 + rng.Float64()))
	}
	for range 3000 {
		var row lp.Expr
		for range 20 {
			row = row.Plus(x[rng.IntN(len(x))])
		}
		m.GE("cover", row, lp.Const(1))
	}
	const after = time.Second
	var worst time.Duration
	for b.Loop() {
		ctx, cancel := context.WithTimeout(b.Context(), 2*after) // ends the abandoned run
		time.AfterFunc(after, cancel)
		start := time.Now()
		if res, err := lp.Solve(ctx, m, solver, lp.Options{}); err != nil || res.Status != lp.Interrupted {
			b.Fatalf("got %+v, %v", res, err)
		}
		worst = max(worst, time.Since(start)-after)
		time.Sleep(after)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(worst.Seconds()*1e3, "late-ms")
}

// BenchmarkTinySolve is the fixed cost of one solve.
func BenchmarkTinySolve(b *testing.B) {
	solver, m := testenv.Solver(b, "highs"), knapsack()
	for b.Loop() {
		if _, err := lp.Solve(b.Context(), m, solver, lp.Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
