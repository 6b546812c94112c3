package lptest

import (
	"cmp"
	"flag"
	"testing"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/backends"
	"github.com/coplan/coplan/tests/testenv"
)

var trapModels = flag.Uint64("traps", 0, "how many models of each trap every back end gets; 0 for a quick run")

func TestTraps(t *testing.T) {
	for _, name := range backends.Names() {
		count := cmp.Or(*trapModels, map[string]uint64{"builtin": 200, "highs": 30, "lpsolve": 30}[name], 4)
		for _, trap := range traps {
			t.Run(name+"/"+trap.name, func(t *testing.T) { springMany(t, trap, testenv.Solver(t, name), count) })
		}
	}
}

func springMany(t *testing.T, trap trap, solver lp.Solver, count uint64) {
	outcomes := map[string]uint64{}
	for seed := range count {
		res, err := trap.spring(solver, seed)
		if err != nil {
			t.Errorf("seed %d: %v", seed, err)
			outcomes["wrong"]++
			continue
		}
		if outcomes[res.Status.String()]++; res.Corrected {
			outcomes["corrected"]++
		}
	}
	t.Log(outcomes)
	if outcomes[lp.Optimal.String()] < count*99/100 {
		t.Errorf("too few were solved: %v", outcomes)
	}
}
