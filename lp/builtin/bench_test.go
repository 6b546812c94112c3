package builtin_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/builtin"
	"github.com/coplan/coplan/lp/mpsfile"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/tests/memogen"
	"github.com/coplan/coplan/tests/testenv"
)

var files = flag.String("files", "", "a glob of memos or MPS files for BenchmarkFiles")

// race proves m with both solvers in turn, and reports our time as a multiple of that of HiGHS.
func race(b *testing.B, m *lp.Model) {
	solvers := [2]lp.Solver{builtin.New(), testenv.Solver(b, "highs")}
	var spent [2]time.Duration
	for b.Loop() {
		var results [2]*lp.Result
		for k, solver := range solvers {
			start := time.Now()
			results[k] = solve(b.Context(), b, m, solver, lp.Options{})
			spent[k] += time.Since(start)
		}
		if got, want := results[0], results[1]; got.HasPoint() != want.HasPoint() ||
			got.HasPoint() && (got.Status != lp.Optimal || math.Abs(got.Objective-want.Objective) > 2e-6*math.Abs(want.Objective)) {
			b.Fatalf("%v at %v, but HiGHS is %v at %v", got.Status, got.Objective, want.Status, want.Objective)
		}
	}
	b.ReportMetric(spent[0].Seconds()*1e9/float64(b.N), "ns/op")
	b.ReportMetric(spent[0].Seconds()/spent[1].Seconds(), "x-highs")
}

func exported(b *testing.B, m *memo.Memo) *lp.Model {
	model, err := coplan.Export(b.Context(), m, coplan.Options{})
	if err != nil {
		b.Fatal(err)
	}
	return model.Problem().Model()
}

// The target for these memos is at most 10 x-highs.
func BenchmarkMemos(b *testing.B) {
	for seed := uint64(1); seed <= 3; seed++ {
		b.Run(fmt.Sprintf("dashboard-9-%d", seed), func(b *testing.B) { race(b, exported(b, memogen.Dashboard(9, seed))) })
	}
	b.Run("dashboard-30", func(b *testing.B) { race(b, exported(b, memogen.Dashboard(30, 1))) })
	for _, sites := range []int{16, 25, 50} {
		b.Run(fmt.Sprintf("facility-%dx50", sites), func(b *testing.B) { race(b, exported(b, memogen.Facility(sites, 50, 1))) })
	}
}

func BenchmarkFamilies(b *testing.B) {
	for _, f := range families {
		b.Run(f.name, func(b *testing.B) { race(b, f.draw(rand.New(rand.NewPCG(8, 0)), 20)) })
	}
}

func BenchmarkFiles(b *testing.B) {
	paths, err := filepath.Glob(*files)
	if err != nil || *files != "" && len(paths) == 0 {
		b.Fatalf("-files %q matches nothing (%v)", *files, err)
	}
	for _, path := range paths {
		b.Run(filepath.Base(path), func(b *testing.B) { race(b, load(b, path)) })
	}
}

func load(b *testing.B, path string) *lp.Model {
	if strings.Contains(filepath.Base(path), ".mps") {
		p, err := mpsfile.ReadFile(path)
		if err != nil {
			b.Fatal(err)
		}
		return p.Model()
	}
	m, err := memo.ReadFile(path)
	if err != nil {
		b.Fatal(err)
	}
	return exported(b, m)
}
