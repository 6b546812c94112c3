package highs_test

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coplan/coplan/internal/testenv"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/highs"
	"github.com/coplan/coplan/lp/lptest"
)

func knapsack() *lp.Model {
	m := lp.NewModel("knapsack")
	x := m.Binaries("take", 3)
	m.LE("weight", lp.Sum(x[0].Times(3), x[1].Times(4), x[2].Times(5)), lp.Const(8))
	m.Maximize(lp.Sum(x[0].Times(4), x[1].Times(5), x[2].Times(6)))
	return m
}

func TestConformance(t *testing.T) { lptest.Run(t, testenv.Solver(t, "highs")) }

func TestMissingLibrarySaysHowToInstall(t *testing.T) {
	t.Setenv("COPLAN_HIGHS_LIB", filepath.Join(t.TempDir(), "none"))
	_, err := lp.Solve(t.Context(), knapsack(), highs.New(), lp.Options{})
	if !errors.Is(err, lp.ErrUnavailable) || !strings.Contains(err.Error(), "conda-forge highs") {
		t.Fatalf("got %v, want ErrUnavailable with advice", err)
	}
}

// BenchmarkTinySolve is the fixed cost of one solve.
func BenchmarkTinySolve(b *testing.B) {
	solver, m := testenv.Solver(b, "highs"), knapsack()
	ctx, cancel := context.WithCancel(b.Context())
	defer cancel()
	for name, opts := range map[string]lp.Options{"mip": {}, "lp": {Relax: true}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := lp.Solve(ctx, m, solver, opts); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
