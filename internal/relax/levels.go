package relax

import (
	"cmp"
	"slices"

	"github.com/coplan/coplan/internal/tariff"
)

// maxLevels bounds the levels of a resource. The others are rounded down.
const maxLevels = 12

// claim is a branch's interest in a resource.
type claim struct {
	resource int32
	most     float64
	entry    int32
}

type resource struct {
	// top and second are the two greatest claims; above second nothing is shared.
	top, second float64
	// amounts are where the levels end, and level is the number of the first.
	amounts []float64
	level   int32
	cut     bool
	// latest is the position, plus 1, of a claim on it by the query in hand.
	latest int32
}

type builder struct {
	*Relaxation
	claims [][]claim
	// claimOf is, by query, the claim of each item of each flow edge, in order.
	claimOf   [][]int32
	resources []resource
}

// eachItem visits what the flow edges of a query ask for.
func (b *builder) eachItem(i int, visit func(branch, edge int32, item tariff.Item)) {
	f := b.Queries[i].Flow
	for v, vertex := range f.Vertices {
		for e := f.First[v]; vertex.Port && e < f.First[v+1]; e++ {
			for _, item := range b.Prices[i].Items(f.Edge(e)) {
				visit(f.Branch(int32(v)), e, item)
			}
		}
	}
}

func (b *builder) claim(i int) {
	var claims []claim
	var others map[[2]int32]int32 // the claims of branches other than the first
	if b.Queries[i].Flow.Branches > 1 {
		others = map[[2]int32]int32{}
	}
	b.eachItem(i, func(branch, _ int32, item tariff.Item) {
		k := b.resources[item.Resource].latest
		if branch > 0 {
			k = others[[2]int32{branch, item.Resource}]
		}
		if k == 0 {
			claims = append(claims, claim{resource: item.Resource})
			if k = int32(len(claims)); branch > 0 {
				others[[2]int32{branch, item.Resource}] = k
			} else {
				b.resources[item.Resource].latest = k
			}
		}
		claims[k-1].most = max(claims[k-1].most, item.Amount)
		b.claimOf[i] = append(b.claimOf[i], k-1)
	})
	for _, c := range claims {
		res := &b.resources[c.resource]
		res.top, res.second, res.latest = max(res.top, c.most), max(res.second, min(res.top, c.most)), 0
	}
	b.claims[i] = claims
}

func (b *builder) collectAmounts(i int) {
	b.eachItem(i, func(_, _ int32, item tariff.Item) {
		res := &b.resources[item.Resource]
		if amount := min(item.Amount, res.second); amount > 0 && !slices.Contains(res.amounts[max(0, len(res.amounts)-maxLevels):], amount) {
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
		res.amounts = thin(res.amounts, 1e-9*res.second)
		for least := 1e-6 * res.second; len(res.amounts) > maxLevels; least *= 2 {
			res.amounts = thin(res.amounts, least)
		}
		res.level, res.cut = int32(len(b.cost)), true
		below := 0.0
		for _, amount := range res.amounts {
			b.cost, below = append(b.cost, amount-below), amount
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
	n, found := slices.BinarySearchFunc(res.amounts, amount, cmp.Compare)
	if found {
		n++
	}
	return int32(n)
}

func (b *builder) addEntries(i int) {
	f, claims := b.Queries[i].Flow, b.claims[i]
	q := query{Graph: f.Graph, position: i, single: f.Branches == 1, own: make([]float64, len(f.To)), firstUse: make([]int32, len(f.To)+1), start: int32(len(b.level))}
	for k := range claims {
		res := &b.resources[claims[k].resource]
		claims[k].entry = int32(len(b.level))
		for level := range res.reached(claims[k].most) {
			b.level, b.lowest = append(b.level, res.level+level), append(b.lowest, level == 0)
		}
	}
	q.end = int32(len(b.level))
	next := b.claimOf[i]
	b.eachItem(i, func(_, e int32, item tariff.Item) {
		res := &b.resources[item.Resource]
		q.own[e] += max(0, item.Amount-res.second)
		if n := res.reached(item.Amount); n > 0 {
			q.uses = append(q.uses, claims[next[0]].entry+n-1)
			q.firstUse[e+1]++
		}
		next = next[1:]
	})
	for e := range q.own {
		q.own[e] += b.Prices[i].Own[f.Edge(int32(e))]
		q.firstUse[e+1] += q.firstUse[e]
	}
	b.queries[i], b.claims[i], b.claimOf[i] = q, nil, nil
}
