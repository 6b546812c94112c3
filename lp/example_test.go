package lp_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/builtin"
)

// Three queries cost 4 each alone, or 1 each from a view that costs 5. The
// view pays only because it is shared.
func Example() {
	m := lp.NewModel("sharing")
	view := m.Binary("view")
	cost := lp.Sum(view.Times(5))
	for _, reads := range m.Binaries("reads", 3) {
		m.Implies("needs_view", reads, view)
		cost = cost.Plus(lp.Const(4)).Minus(reads.Times(3))
	}
	m.Minimize(cost)

	res, err := lp.Solve(context.Background(), m, builtin.New(), lp.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Status, res.Objective, res.Value(view))
	// Output: optimal 8 1
}

func workshop() (m *lp.Model, hours lp.Row) {
	m = lp.NewModel("workshop")
	chairs, tables := m.Continuous("chairs", 0, lp.Inf), m.Continuous("tables", 0, 3)
	hours = m.LE("hours", chairs.Times(2).Plus(tables.Times(4)), lp.Const(20))
	m.LE("wood", chairs.Plus(tables.Times(5)), lp.Const(30))
	m.Maximize(chairs.Times(30).Plus(tables.Times(80)))
	return m, hours
}

func ExampleResult_Dual() {
	m, hours := workshop()
	res, err := lp.Solve(context.Background(), m, builtin.New(), lp.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("profit %.0f; one more hour is worth %.0f\n", res.Objective, res.Dual(hours))
	// Output: profit 360; one more hour is worth 15
}

// A buffer is paid for once, by the largest size that any active job needs.
func ExampleModel_ThresholdOr() {
	m := lp.NewModel("buffer")
	jobs := m.Binaries("job", 3)
	size := m.ThresholdOr("size",
		lp.Demand{When: jobs[0], Level: 2}, lp.Demand{When: jobs[1], Level: 3}, lp.Demand{When: jobs[2], Level: 8})
	m.Maximize(lp.SumOf(jobs).Times(10).Minus(size.Cost(func(level float64) float64 { return level * level })))

	res, err := lp.Solve(context.Background(), m, builtin.New(), lp.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f from jobs %v\n", res.Objective, res.Point[:3])
	// Output: 11 from jobs [1 1 0]
}

// A warm start sets the decisions only, and is the answer if time runs out.
func ExampleModel_NewPoint() {
	m := lp.NewModel("makespan")
	onA := m.Binary("big job on A")
	m.Minimize(m.Epigraph("makespan", onA.Times(5).Plus(lp.Const(3)), onA.Times(-5).Plus(lp.Const(6))))
	start := m.NewPoint()
	start.Set(onA, 1)

	ctx, cancel := context.WithTimeout(context.Background(), 0)
	res, err := lp.Solve(ctx, m, builtin.New(), lp.Options{Start: start})
	cancel()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Status, res.Objective, res.Bound)
	// Output: time_limit 8 -Inf
}

func ExampleFindConflict() {
	m := lp.NewModel("rota")
	early, late := m.Integer("early", 0, 9), m.Integer("late", 0, 9)
	m.GE("early cover", early, lp.Const(3))
	m.LE("balance", early.Minus(late), lp.Const(2))
	m.GE("late cover", late, lp.Const(4))
	m.LE("headcount", early.Plus(late), lp.Const(6))

	conflict, err := lp.FindConflict(context.Background(), m, builtin.New())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%q\n", conflict.Names)
	// Output: ["early cover" "late cover" "headcount"]
}

func ExampleDiff() {
	before, _ := workshop()
	after, _ := workshop()
	after.SetBounds(after.Var(1), 0, 5)
	after.GE("orders", after.Var(0), lp.Const(2))
	fmt.Println(strings.Join(lp.Diff(before.Problem(), after.Problem()), "\n"))
	// Output:
	// variable "tables": upper bound 3 -> 5
	// row "orders": added
}

func ExampleProblem_Stats() {
	m, _ := workshop()
	m.Binary("overtime")
	m.Integer("shifts", -2, 7)
	fmt.Println(m.Problem().Stats())
	// Output:
	// 4 variables (1 binary, 1 integer), 2 rows, 4 nonzeros
	// coefficients 1 to 5; costs 30 to 80; bounds 1 to 7; row bounds 20 to 30
}

func ExampleProblem_Matrix() {
	m, _ := workshop()
	var used mat.VecDense
	used.MulVec(m.Problem().Matrix(), mat.NewVecDense(2, []float64{4, 3}))
	fmt.Println(used.RawVector().Data)
	// Output: [20 19]
}
