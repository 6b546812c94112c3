package memogen

import (
	"math/rand/v2"

	"github.com/coplan/coplan/memo"
)

// Limited gives a memo of [Random] limits, build costs, a resource of its own and
// any cost model. typical is what some plan uses of a built-in resource.
func Limited(seed uint64, m *memo.Memo, typical func(resource string) float64) *memo.Memo {
	r := &randomMemo{Rand: rand.New(rand.NewPCG(seed, 4))}
	m.Limits = map[string]float64{}
	for _, name := range []string{memo.MemoryBytes, memo.DiskBytes, memo.Cores} {
		if r.chance(0.3) {
			m.Limits[name] = typical(name) * pick(r.Rand, 1, 1, 0.7, 1.2)
		}
	}
	const own = "slots"
	m.Groups[0].Candidates[0].Usage.Resources = memo.Resources{own: 0}
	for _, g := range m.Groups {
		for i := range g.Candidates {
			c := &g.Candidates[i]
			if r.chance(0.4) {
				c.Usage.Resources = memo.Resources{own: pick(r.Rand, 1, 1, 2.5)}
			}
			if c.Keep == memo.KeepAlways {
				c.Usage.BuildCPUOps = r.amount(1e8)
				if r.chance(0.4) {
					m.Deployed = append(m.Deployed, c.ID)
				}
			}
		}
	}
	if r.chance(0.4) {
		m.Limits[own] = float64(r.IntN(6))
	}
	m.CostModel = pick(r.Rand, 1, 2, 3, 3)
	m.Prices.ProvisionedMemoryByteSecond = pick(r.Rand, 0, 1e-15, 1e-14)
	m.Prices.ProvisionedCoreSecond = pick(r.Rand, 0, 1e-5, 1e-5)
	if m.CostModel == 3 {
		m.Objective = pick(r.Rand, "", memo.WorstLatency, memo.MeanLatency, memo.MeanLatency, memo.MemoryBytes, memo.Cores, own)
	}
	return must(m, m.Validate())
}
