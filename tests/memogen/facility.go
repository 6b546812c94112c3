package memogen

import (
	"fmt"
	"math/rand/v2"

	"github.com/coplan/coplan/memo"
)

// Facility returns an uncapacitated facility location problem as a memo: a site
// is a view, and a customer a query that reads one. Sites that are cheap to
// read are dear to keep, which leaves the LP relaxation a few percent short.
func Facility(sites, customers int, seed uint64) *memo.Memo {
	random, b := rand.New(rand.NewPCG(seed, 2)), memo.NewBuilder(memo.Prices{CPUOp: 1})
	reach := make([]float64, sites)
	for s := range reach {
		reach[s] = 0.9 + 0.2*random.Float64()
		upkeep := float64(customers) * (1.5 - 5*(reach[s]-1))
		b.Group(fmt.Sprint("site", s)).Add(memo.Candidate{
			ID: fmt.Sprint("open", s), Timing: memo.AtIngestion, Keep: memo.KeepAlways, Usage: memo.Usage{CPUOps: upkeep},
		})
	}
	for c := range customers {
		name, demand := fmt.Sprint("customer", c), float64(1+random.IntN(5))
		for s := range sites {
			b.Group(name).Add(memo.Candidate{
				ID: fmt.Sprint(name, "@", s), Inputs: []memo.Input{b.Group(fmt.Sprint("site", s)).Input()},
				Usage: memo.Usage{CPUOps: demand * reach[s] * (2 + 8*random.Float64())},
			})
		}
		b.Query(name, memo.PerSecond(1), b.Group(name).Input())
	}
	return must(b.Build())
}
