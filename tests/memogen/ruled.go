package memogen

import (
	"fmt"
	"math/rand/v2"

	"github.com/coplan/coplan/memo"
)

// Cyclic gives a memo of [Random] some candidates that read their own group, or one above it.
func Cyclic(seed uint64, m *memo.Memo) *memo.Memo {
	r := &randomMemo{Rand: rand.New(rand.NewPCG(seed, 5)), rules: 1}
	for k := range 1 + r.IntN(4) {
		g := r.IntN(len(m.Groups))
		like := pick(r.Rand, m.Groups[g].Candidates...)
		c := memo.Candidate{ID: fmt.Sprint("back", k), Timing: like.Timing, Keep: like.Keep}
		if c.Timing != memo.AtIngestion && r.chance(0.4) {
			c.Keep = memo.KeepEvaluation
		}
		c.Usage = memo.Usage{CPUOps: r.amount(1e4), LatencyMS: r.amount(10)}
		for range pick(r.Rand, 1, 1, 2) {
			c.Inputs = append(c.Inputs, r.input(&c, m.Groups[g+r.IntN(min(3, len(m.Groups)-g))]))
		}
		m.Groups[g].Candidates = append(m.Groups[g].Candidates, c)
	}
	return must(m, m.Validate())
}

// Constrained gives a memo some constraints of each kind, over candidates drawn from a list.
func Constrained(seed uint64, m *memo.Memo, count int, candidates []string) *memo.Memo {
	r := rand.New(rand.NewPCG(seed, 6))
	b := memo.NewBuilder(memo.Prices{})
	for _, g := range m.Groups {
		for _, c := range g.Candidates {
			b.Group("all").Add(memo.Candidate{ID: c.ID})
		}
	}
	draw := func() string { return pick(r, candidates...) }
	for k := range count {
		switch id := fmt.Sprint("k", k); r.IntN(6) {
		case 0:
			b.AtMost(id, 1, draw(), draw())
		case 1:
			b.AtLeast(id, 1+r.IntN(2), draw(), draw(), draw(), draw())
		case 2:
			b.Implies(id, draw(), draw())
		case 3:
			b.AllOrNone(id, draw(), draw())
		case 4:
			b.Sum(id, map[string]float64{draw(): 0.3, draw(): 0.5, draw(): 0.7, draw(): 0.2}).AtMost(1)
		default:
			b.Sum(id, map[string]float64{draw(): -2, draw(): 3, draw(): 1.5}).AtLeast(-1).AtMost(2)
		}
	}
	m.Constraints = must(b.Build()).Constraints
	return m
}
