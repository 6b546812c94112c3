package landmark

import (
	"context"
	"slices"
)

// Separation runs LM-cut on the reduced costs plus a multiple of the true costs. The multiples rotate, as each
// finds different landmarks.
var trueShares = [...]float64{0.2, 0.8, 3.2}

// seed adds the landmarks of LM-cut, with its shares of the costs as their duals.
func (lp *relaxation) seed(ctx context.Context) {
	for _, v := range lp.live {
		lp.cutter.rest[v] = lp.Cost[v]
		if lp.state[v] == required {
			lp.cutter.rest[v] = 0
		}
	}
	lp.cutter.run(ctx, lp.add)
	lp.price()
}

// separate drops the landmarks that had no dual for two rounds, and adds violated ones.
func (lp *relaxation) separate(ctx context.Context) {
	lp.rows = slices.DeleteFunc(lp.rows, func(r row) bool { return r.landmark && r.idle && r.dual == 0 })
	for i := range lp.rows {
		lp.rows[i].idle = lp.rows[i].dual == 0
	}
	lp.rounds++
	trueShare := trueShares[lp.rounds%len(trueShares)]
	for _, v := range lp.live {
		lp.cutter.rest[v] = max(0, lp.reduced[v]) + trueShare*lp.Cost[v]
		if lp.state[v] == required || lp.Vertices[v].Port {
			lp.cutter.rest[v] = 0
		}
	}
	lp.cutter.run(ctx, func(landmark []int32, _ float64) {
		hit := 0.0
		for _, v := range landmark {
			hit += lp.x[v]
		}
		if hit < wellMet {
			lp.add(landmark, 0)
		}
	})
}

func (lp *relaxation) add(landmark []int32, dual float64) {
	lp.rows = append(lp.rows, row{members: slices.Clone(landmark), head: lp.Root(), landmark: true, sign: atLeast, dual: dual})
}
