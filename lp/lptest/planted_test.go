package lptest_test

import (
	"flag"
	"testing"
	"time"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/lptest"
	"github.com/coplan/coplan/tests/testenv"
)

var (
	planted     = flag.Uint64("planted", 0, "how many planted models each back end gets; 0 for a quick run")
	firstSeed   = flag.Uint64("first-seed", 0, "the seed of the first planted model")
	plantedOnly = flag.String("planted-solver", "", "run the planted models on this back end alone, which may be any")
)

// onceWrong are the seeds on which a back end has crashed or proven something false.
var onceWrong = []uint64{
	90, 128, 222, 235, 393, 854, 981, 1142, 1223, 1357, 1464, 1524, 2034, 2697, 3936,
	14634, 22624, 27689, 53806, 56219, 80036, 82539,
}

func TestPlanted(t *testing.T) {
	counts := map[string]uint64{"builtin": 3000, "highs": 200}
	if *plantedOnly != "" {
		counts = map[string]uint64{*plantedOnly: 200}
	}
	for name, count := range counts {
		t.Run(name, func(t *testing.T) {
			solver := testenv.Solver(t, name)
			seeds := onceWrong
			if *planted > 0 {
				seeds, count = nil, *planted
			}
			for k := range count {
				seeds = append(seeds, *firstSeed+k)
			}
			outcomes := map[string]int{}
			for _, seed := range seeds {
				res, err := lptest.CheckPlanted(solver, seed, 2*time.Second)
				if err != nil {
					t.Error(err)
					outcomes["wrong"]++
				} else if outcomes[res.Status.String()]++; res.Corrected {
					outcomes["corrected"]++
				}
			}
			t.Log(outcomes)
			if outcomes[lp.Optimal.String()] < len(seeds)*99/100 {
				t.Errorf("too few were solved: %v", outcomes)
			}
		})
	}
}
