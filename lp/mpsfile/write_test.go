package mpsfile_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/mpsfile"
)

func written(t testing.TB, write func(io.Writer, *lp.Problem) error, p *lp.Problem) []byte {
	t.Helper()
	var buf bytes.Buffer
	if err := write(&buf, p); err != nil {
		t.Fatal(err)
	}
	return buf.Bytes()
}

// randomProblem has every kind of bound and row, and numbers of 17 digits.
func randomProblem(rng *rand.Rand) *lp.Problem {
	number := func() float64 { return rng.NormFloat64() * math.Pow(10, float64(rng.IntN(30)-15)) }
	bounds := func() (float64, float64) {
		lower, width := float64(rng.IntN(9)-4), float64(rng.IntN(4))
		return [...]float64{lower, lower, 0, -lp.Inf}[rng.IntN(4)], [...]float64{max(lower, 0) + width, lp.Inf}[rng.IntN(2)]
	}
	m := lp.NewModel("random")
	objective := lp.Sum(lp.Const(number() * float64(rng.IntN(2))))
	for j := range rng.IntN(8) {
		add := [...]func(string, float64, float64) lp.Var{m.Integer, m.Continuous}[rng.IntN(2)]
		lower, upper := bounds()
		objective = objective.Plus(add(fmt.Sprint("v", j), lower, upper).Times(number() * float64(rng.IntN(2))))
	}
	[...]func(lp.Linear){m.Minimize, m.Maximize}[rng.IntN(2)](objective)
	for i := range rng.IntN(8) {
		var terms []lp.Term
		for j := range m.NumVars() {
			terms = append(terms, m.Var(j).Times(number()*float64(rng.IntN(2))))
		}
		lower, upper := bounds()
		m.AddRow(fmt.Sprint("c", i), lower/8, upper/8, terms...)
	}
	p := m.Problem()
	p.Scale = number()
	return p
}

func TestWriteThenReadIsTheIdentity(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		want := randomProblem(rng)
		file := written(t, mpsfile.Write, want)
		got, err := mpsfile.Read(bytes.NewReader(file))
		if err != nil {
			t.Fatalf("%v in\n%s", err, file)
		}
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
			t.Fatalf("(-written +read):\n%s\n%s", diff, file)
		}
	}
}

func TestRangesComeBackWithinOneRounding(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	m := lp.NewModel("ranges")
	x := m.Binary("x")
	for range 200 {
		a, b := rng.NormFloat64()*math.Pow(10, float64(rng.IntN(20)-10)), rng.NormFloat64()
		m.Range("r", min(a, b), x, max(a, b))
	}
	got, err := mpsfile.Read(bytes.NewReader(written(t, mpsfile.Write, m.Problem())))
	if err != nil {
		t.Fatal(err)
	}
	want := [][]float64{m.Problem().RowLower, m.Problem().RowUpper}
	if diff := cmp.Diff(want, [][]float64{got.RowLower, got.RowUpper}, cmpopts.EquateApprox(5e-16, 0)); diff != "" {
		t.Error(diff)
	}
}

func TestVarNames(t *testing.T) {
	long := strings.Repeat("n", 80)
	p := &lp.Problem{VarNames: []string{
		"open[3]", "a b", "a_b", "a_b#4", "a\nb", "", "RHS", "9lives", "inflow", "größe", "objective_constant", long + "1", long + "2",
	}}
	want := []string{
		"open(3)", "a_b", "a_b#2", "a_b#4", "a_b#4#4", "x#5", "RHS#6", "_9lives", "_inflow", "gr__e", "objective_constant#10", long, long + "#12",
	}
	if diff := cmp.Diff(want, mpsfile.VarNames(p)); diff != "" {
		t.Error(diff)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestWritersReportFailures(t *testing.T) {
	crossed := lp.NewModel("crossed")
	crossed.Integer("x", 0.2, 0.8)
	for _, write := range []func(io.Writer, *lp.Problem) error{mpsfile.Write, mpsfile.WriteLP} {
		if err := write(fullDisk{}, awkward().Problem()); !errors.Is(err, io.ErrShortWrite) {
			t.Errorf("full disk: got %v", err)
		}
		if err := write(io.Discard, crossed.Problem()); !errors.Is(err, lp.ErrCrossedBounds) {
			t.Errorf("no integer between the bounds: got %v", err)
		}
		if err := write(io.Discard, &lp.Problem{Cost: []float64{1}}); !errors.Is(err, lp.ErrInvalidModel) {
			t.Errorf("ragged arrays: got %v", err)
		}
	}
}
