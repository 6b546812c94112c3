//go:build unix

package highs_test

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/builtin"
	"github.com/coplan/coplan/lp/highs"
	"github.com/coplan/coplan/tests/testenv"
)

const widths, rollWidth = 200, 10_000

// stock is a cutting-stock problem, with the patterns that column generation adds to it.
type stock struct {
	width, demand []int
	// patterns list the pieces of each roll. The first have one width each.
	patterns [][]int32
}

func (s *stock) addPattern(m *lp.Model, pieces []int32) {
	entries := make([]lp.Entry, len(pieces))
	for k, i := range pieces {
		entries[k] = m.Row(int(i)).Times(1)
	}
	m.AddColumn("pattern", 1, 0, lp.Inf, entries...)
}

func (s *stock) firstModel() *lp.Model {
	m := lp.NewModel("cutting stock")
	for i, demand := range s.demand {
		m.AddRow("demand", float64(demand), lp.Inf)
		s.addPattern(m, s.patterns[i])
	}
	return m
}

// price solves the knapsack, and returns nil if no pattern pays.
func (s *stock) price(duals []float64) (pieces []int32) {
	best, last := make([]float64, rollWidth+1), make([]int32, rollWidth+1)
	for i, w := range s.width {
		for room := w; room <= rollWidth; room++ {
			if worth := best[room-w] + duals[i]; worth > best[room] {
				best[room], last[room] = worth, int32(i)
			}
		}
	}
	if best[rollWidth] <= 1+1e-7 {
		return nil
	}
	for room := rollWidth; best[room] > 0; room -= s.width[last[room]] {
		pieces = append(pieces, last[room])
	}
	return pieces
}

func newStock(b *testing.B, solver lp.Solver) *stock {
	rng, s := rand.New(rand.NewPCG(1, 1)), new(stock)
	for i := range int32(widths) {
		s.width = append(s.width, 1500+rng.IntN(5500))
		s.demand = append(s.demand, 1+rng.IntN(100))
		s.patterns = append(s.patterns, slices.Repeat([]int32{i}, rollWidth/s.width[i]))
	}
	m, session := s.firstModel(), lp.Open(solver)
	defer session.Close()
	for {
		res, err := lp.Solve(b.Context(), m, session, lp.Options{})
		if err != nil || res.Status != lp.Optimal {
			b.Fatalf("got %+v, %v", res, err)
		}
		pieces := s.price(res.Duals)
		if pieces == nil {
			return s
		}
		s.patterns = append(s.patterns, pieces)
		s.addPattern(m, pieces)
	}
}

// replay solves the same programs as column generation did, without the pricing.
func (s *stock) replay(ctx context.Context, solver lp.Solver) error {
	m := s.firstModel()
	for _, pieces := range s.patterns[widths:] {
		if _, err := lp.Solve(ctx, m, solver, lp.Options{}); err != nil {
			return err
		}
		s.addPattern(m, pieces)
	}
	return nil
}

func (s *stock) replayLive(raw *highs.Raw) error {
	if err := raw.PassLinear(s.firstModel().Problem()); err != nil {
		return err
	}
	for _, pieces := range s.patterns[widths:] {
		var rows []int32
		var counts []float64
		for _, i := range slices.Sorted(slices.Values(pieces)) {
			if len(rows) == 0 || rows[len(rows)-1] != i {
				rows, counts = append(rows, i), append(counts, 0)
			}
			counts[len(counts)-1]++
		}
		if err := raw.RunAndAdd(make([]float64, widths), rows, counts); err != nil {
			return err
		}
	}
	return nil
}

// BenchmarkResolve is column generation, against the C API on one live instance.
func BenchmarkResolve(b *testing.B) {
	solver := testenv.Solver(b, "highs")
	s := newStock(b, solver)
	for _, way := range []struct {
		name   string
		solver lp.Solver
		keep   bool
	}{{"session", solver, true}, {"rebuilt", solver, false}, {"builtin_session", builtin.New(), true}} {
		b.Run(way.name, func(b *testing.B) {
			race(b, nil, func(*highs.Raw) error {
				if !way.keep {
					return s.replay(b.Context(), way.solver)
				}
				session := lp.Open(way.solver)
				defer session.Close()
				return s.replay(b.Context(), session)
			}, s.replayLive)
			b.ReportMetric(float64(len(s.patterns)-widths), "LPs")
		})
	}
}
