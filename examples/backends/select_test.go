package backends_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"testing"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/backends"
	"github.com/coplan/coplan/lp/builtin"
	"github.com/coplan/coplan/memo"
)

// solveWith gives one back end the whole memo. The default strategy may prove a plan with no MILP at all.
func solveWith(ctx context.Context, solver lp.Solver) (*coplan.Selection, error) {
	m, err := memo.ReadFile("../limits/memo.json")
	if err != nil {
		return nil, err
	}
	m.Limits = map[string]float64{memo.MemoryBytes: 8e9}
	return coplan.Select(ctx, m, coplan.Options{Strategy: coplan.MILP, Solver: solver})
}

// The report names a back end only if it answered.
func Example_milpStrategy() {
	s, err := solveWith(context.Background(), builtin.New())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %s at %.6g\n", s.Search.Solver, s.Status, s.Cost)
	// Output: builtin: optimal at 0.749792
}

func TestSelectOnEveryBackEnd(t *testing.T) {
	for _, name := range backends.Names() {
		t.Run(name, func(t *testing.T) {
			solver, err := backends.ByName(name)
			if errors.Is(err, lp.ErrUnavailable) && os.Getenv("COPLAN_REQUIRE_TOOLS") != "1" {
				t.Skip(err)
			}
			if err != nil {
				t.Fatal(err)
			}
			s, err := solveWith(t.Context(), solver)
			if err != nil {
				t.Fatal(err)
			}
			if got := fmt.Sprintf("%s: %s at %.6g", s.Search.Solver, s.Status, s.Cost); got != name+": optimal at 0.749792" {
				t.Error(got)
			}
		})
	}
}
