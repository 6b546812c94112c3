package lagrange

import (
	"context"
	"math"
	"slices"

	"github.com/coplan/coplan/internal/work"
	"github.com/coplan/coplan/search/internal/edgecost"
)

// claim is the most that one branch can ask of a resource.
type claim struct {
	resource int32
	entry    int32
	most     float64
}

type resource struct {
	// top and second are the two greatest claims; above second nothing is shared.
	top, second float64
	// amounts are where the levels end, and level is the number of the first.
	amounts      []float64
	level, meter int32
	claims       int32
	// latest is the position, plus 1, of a claim on it by the query in hand.
	latest int32
	cut    bool
}

type builder struct {
	*Relaxation
	claims [][]claim
	// claimOf is, by query, the claim of each item of each flow edge, in order.
	claimOf   [][]int32
	resources []resource
	grain     float64
	// switchLevels has the level of each weight of each switch.
	switchLevels [][]int32
	// These gather a query's claims, which are then copied at their exact size.
	newClaims  []claim
	newClaimOf []int32
}

func (r *Relaxation) addLevels(ctx context.Context, grain float64) error {
	n := len(r.Queries)
	b := builder{Relaxation: r, claims: make([][]claim, n), claimOf: make([][]int32, n), resources: make([]resource, r.Resources), grain: grain}
	b.findSwitchLevels()
	for _, step := range []func(int){b.claim, b.collectAmounts, b.cutLevels, b.addEntries} {
		for i := range r.Queries {
			if err := work.Spend(ctx, 2*ticksPerEdge*len(r.Queries[i].Flow.To)); err != nil {
				return err
			}
			step(i)
		}
	}
	return nil
}

// eachItem visits what the flow edges of a query ask for.
func (b *builder) eachItem(i int, visit func(branch, edge int32, item edgecost.Item)) {
	f := b.Queries[i].Flow
	for v, vertex := range f.Vertices {
		if !vertex.Port {
			continue
		}
		branch := f.Branch(int32(v))
		for e := f.First[v]; e < f.First[v+1]; e++ {
			for _, item := range b.Costs[i].Items(f.Edge(e)) {
				visit(branch, e, item)
			}
		}
	}
}

func (b *builder) claim(i int) {
	claims, claimOf := b.newClaims[:0], b.newClaimOf[:0]
	others := map[[2]int32]int32{} // as resource.latest, for the branches other than the first
	b.eachItem(i, func(branch, _ int32, item edgecost.Item) {
		res := &b.resources[item.Resource]
		k := res.latest
		if branch > 0 {
			k = others[[2]int32{branch, item.Resource}]
		}
		if k == 0 {
			claims = append(claims, claim{resource: item.Resource})
			k = int32(len(claims))
			res.meter = item.Meter
			if branch > 0 {
				others[[2]int32{branch, item.Resource}] = k
			} else {
				res.latest = k
			}
		}
		claims[k-1].most = max(claims[k-1].most, item.Amount)
		claimOf = append(claimOf, k-1)
	})
	for _, c := range claims {
		res := &b.resources[c.resource]
		res.second = max(res.second, min(res.top, c.most))
		res.top = max(res.top, c.most)
		if res.meter != edgecost.Objective {
			res.second = res.top // its price moves, so all of it must be in levels
		}
		res.claims++
		res.latest = 0
	}
	b.claims[i], b.claimOf[i] = slices.Clone(claims), slices.Clone(claimOf)
	b.newClaims, b.newClaimOf = claims, claimOf
}

func (b *builder) collectAmounts(i int) {
	b.eachItem(i, func(_, _ int32, item edgecost.Item) {
		res := &b.resources[item.Resource]
		amount, recent := min(item.Amount, res.second), res.amounts[max(0, len(res.amounts)-maxLevels):]
		if amount > 0 && !slices.Contains(recent, amount) {
			res.amounts = append(res.amounts, amount)
		}
	})
}

// cutLevels settles the levels of the resources that a query is first to claim.
func (b *builder) cutLevels(i int) {
	for _, c := range b.claims[i] {
		res := &b.resources[c.resource]
		if res.cut {
			continue
		}
		slices.Sort(res.amounts)
		res.amounts = thin(res.amounts, max(b.grain/b.meters[res.meter].price, sameAmount*res.second))
		most := max(maxLevels, maxEntries/int(res.claims))
		if b.grain > 0 {
			most = max(maxLevels, maxFineEntries/int(res.claims))
		}
		for least := firstCoarse * res.second; len(res.amounts) > most; least *= 2 {
			res.amounts = thin(res.amounts, least)
		}
		res.level = int32(len(b.levels))
		res.cut = true
		below := 0.0
		for _, amount := range res.amounts {
			spread := math.Sqrt(res.amounts[len(res.amounts)-1] / (amount - below))
			b.levels = append(b.levels, level{amount: amount - below, meter: res.meter, spread: float32(spread)})
			below = amount
		}
	}
}

// thin drops each amount that is within least of the one kept before it.
func thin(amounts []float64, least float64) []float64 {
	kept := amounts[:0]
	for _, a := range amounts {
		if len(kept) == 0 || a > kept[len(kept)-1]+least {
			kept = append(kept, a)
		}
	}
	return kept
}

// reached is the number of levels that an amount takes whole.
func (res *resource) reached(amount float64) int32 {
	n, found := slices.BinarySearch(res.amounts, amount)
	if found {
		n++
	}
	return int32(n)
}

func (b *builder) addEntry(level int32, lowest bool) int32 {
	b.levelOf, b.lowest = append(b.levelOf, level), append(b.lowest, lowest)
	return int32(len(b.levelOf)) - 1
}

func (b *builder) addEntries(i int) {
	f, claims := b.Queries[i].Flow, b.claims[i]
	q := query{
		Graph:    f.Graph,
		position: i,
		single:   f.Branches == 1,
		own:      make([]float64, len(f.To)),
		firstUse: make([]int32, len(f.To)+1),
		start:    int32(len(b.levelOf)),
	}
	for k := range claims {
		res := &b.resources[claims[k].resource]
		claims[k].entry = int32(len(b.levelOf))
		for l := range res.reached(claims[k].most) {
			b.addEntry(res.level+l, l == 0)
		}
	}
	others := map[int32][]int32{}
	b.addReaders(i, others)
	b.addSwitches(i, others)
	q.end = int32(len(b.levelOf))
	next := b.claimOf[i]
	for e := range int32(len(f.To)) {
		if !f.Vertices[f.To[e]].Port {
			q.own[e] = b.Costs[i].Own[f.Edge(e)]
			for _, item := range b.Costs[i].Items(f.Edge(e)) {
				res := &b.resources[item.Resource]
				q.own[e] += max(0, item.Amount-res.second)
				if n := res.reached(item.Amount); n > 0 {
					q.uses = append(q.uses, claims[next[0]].entry+n-1)
				}
				next = next[1:]
			}
		}
		if len(others) > 0 {
			q.uses = append(q.uses, others[e]...)
		}
		q.firstUse[e+1] = int32(len(q.uses))
	}
	b.queries[i] = q
	b.claims[i], b.claimOf[i] = nil, nil
}
