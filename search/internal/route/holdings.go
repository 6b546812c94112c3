package route

import (
	"slices"

	"github.com/coplan/coplan/search/internal/edgecost"
)

// holding is how many steps ask for one amount of a resource.
type holding struct {
	amount float64
	steps  int32
}

// findHolding returns where an amount is among the holdings of a resource, or belongs. Those are
// sorted, and most often there is one.
func findHolding(holdings []holding, amount float64) (at int, found bool) {
	low, high := 0, len(holdings)
	for low < high {
		if middle := (low + high) / 2; holdings[middle].amount < amount {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low, low < len(holdings) && holdings[low].amount == amount
}

// hold adds a demand on a resource, which costs the most that any step asks.
func (p *Planner) hold(item edgecost.Item) {
	r := item.Resource
	at, found := findHolding(p.holdings[r], item.Amount)
	if !found {
		p.holdings[r] = slices.Insert(p.holdings[r], at, holding{amount: item.Amount})
	}
	p.holdings[r][at].steps++
	if item.Amount > p.paid[r] {
		p.use[item.Meter] += item.Amount - p.paid[r]
		p.paid[r] = item.Amount
	}
}

// release is the inverse of hold.
func (p *Planner) release(item edgecost.Item) {
	r := item.Resource
	at, _ := findHolding(p.holdings[r], item.Amount)
	if p.holdings[r][at].steps--; p.holdings[r][at].steps > 0 {
		return
	}
	p.holdings[r] = append(p.holdings[r][:at], p.holdings[r][at+1:]...)
	most := 0.0
	if n := len(p.holdings[r]); n > 0 {
		most = p.holdings[r][n-1].amount
	}
	p.use[item.Meter] += most - p.paid[r]
	p.paid[r] = most
}
