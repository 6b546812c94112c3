package builtin_test

import (
	"math"
	"math/rand/v2"

	"github.com/coplan/coplan/lp"
)

// A family draws models that need cuts and a tree. They grow with size.
type family struct {
	name string
	draw func(r *rand.Rand, size int) *lp.Model
}

var families = []family{
	{"knapsacks", knapsacks},
	{"fixed charges", fixedCharges},
	{"lot sizing", lotSizing},
	{"wide costs", wideCosts},
	{"general integers", generalIntegers},
	{"unstructured", func(r *rand.Rand, size int) *lp.Model {
		return randomModel(r, shape{integers: 6 * size, continuous: r.IntN(4 * size), rows: 4 * size})
	}},
}

func knapsacks(r *rand.Rand, size int) *lp.Model {
	m := lp.NewModel("knapsacks")
	items := m.Binaries("item", 2*size)
	for range 1 + size/3 {
		var load lp.Expr
		for _, item := range items {
			load = load.Plus(item.Times(float64(r.IntN(2) * r.IntN(60))))
		}
		_, total := m.Bounds(load)
		m.LE("fits", load, lp.Const(math.Floor(total/2)))
	}
	for _, item := range items {
		m.AddObjective(item.Times(-float64(10 + r.IntN(50))))
	}
	return m
}

// fixedCharges is a flow network whose arcs must be opened, some behind a big M.
func fixedCharges(r *rand.Rand, size int) *lp.Model {
	m := lp.NewModel("fixed charges")
	balance := make([]lp.Expr, size+1)
	for arc := range 4 * size {
		from, to := r.IntN(size+1), r.IntN(size+1)
		if arc < size {
			from, to = r.IntN(arc+1), arc+1
		}
		flow, open := m.Continuous("flow", 0, lp.Inf), m.Binary("open")
		m.LE("capacity", flow, open.Times([]float64{15, 40, 1e4}[r.IntN(3)]))
		m.AddObjective(flow.Times(3 * r.Float64()).Plus(open.Times(float64(10 + r.IntN(90)))))
		balance[from], balance[to] = balance[from].Minus(flow), balance[to].Plus(flow)
	}
	for _, net := range balance[1:] {
		m.EQ("demand", net, lp.Const(r.IntN(9)))
	}
	return m
}

func lotSizing(r *rand.Rand, size int) *lp.Model {
	m := lp.NewModel("lot sizing")
	var stock lp.Linear = lp.Const(0)
	for range 2 * size {
		made, setup, left := m.Continuous("made", 0, lp.Inf), m.Binary("setup"), m.Continuous("stock", 0, lp.Inf)
		m.LE("capacity", made, setup.Times(float64(40+r.IntN(60))))
		m.EQ("balance", made.Plus(stock).Minus(left), lp.Const(40*r.Float64()))
		m.AddObjective(lp.Sum(made.Times(r.Float64()), setup.Times(100+100*r.Float64()), left))
		stock = left
	}
	return m
}

// wideCosts is facility location with costs over twelve orders of magnitude.
func wideCosts(r *rand.Rand, size int) *lp.Model {
	m := lp.NewModel("wide costs")
	cost := func() float64 { return math.Pow(10, -12*r.Float64()) }
	open := m.Binaries("open", 2*size)
	for _, y := range open {
		m.AddObjective(y.Times([]float64{cost(), 1e-4 * (1 + r.Float64())}[min(1, r.IntN(8))]))
	}
	for range 5 * size {
		var served lp.Expr
		for _, k := range r.Perm(len(open))[:3] {
			x := m.Continuous("serve", 0, 1)
			m.LE("needs", x, open[k])
			m.AddObjective(x.Times(cost() * cost() * float64(r.IntN(2))))
			served = served.Plus(x)
		}
		m.EQ("served", served, lp.Const(1))
	}
	return m
}

func generalIntegers(r *rand.Rand, size int) *lp.Model {
	m := lp.NewModel("general integers")
	rows := make([]lp.Expr, 1+size/2)
	for range size {
		n := m.Integer("n", float64(-r.IntN(3)), []float64{9, 50, lp.Inf}[r.IntN(3)])
		m.AddObjective(n.Times(5 + 10*r.Float64()))
		for i := range rows {
			rows[i] = rows[i].Plus(n.Times(float64(r.IntN(2)*r.IntN(40)) / 4))
		}
	}
	for _, row := range rows {
		short := m.Continuous("short", 0, lp.Inf)
		m.AddObjective(short.Times(10))
		m.GE("demand", row.Plus(short), lp.Const(100*r.Float64()))
	}
	return m
}
