package formulation

import (
	"cmp"
	"iter"
	"slices"

	"github.com/coplan/coplan/cost"
	"github.com/coplan/coplan/internal/tolerance"
	"github.com/coplan/coplan/lp"
)

// On is 1 if the node runs.
//
//	on[κ,c] ≥ D[q,κ,c]
func (n *Node) On() lp.Var {
	if unset(n.on) {
		n.on = n.model.anyOf(n.model.nodeName("on", nil, n), dependencies(n.users))
	}
	return n.on
}

func dependencies(users []user) []lp.Var {
	all := make([]lp.Var, len(users))
	for i, u := range users {
		all[i] = u.depends()
	}
	return all
}

// level is one step of a query-time node's rate. The rate is the sum, over
// schedule groups, of the fastest query that depends on the node.
type level struct {
	// perSecond is what the level adds to the rate.
	perSecond float64
	// users run at this level's rate. reached is 1 if one of them, or a faster
	// query of their schedule group, depends on the node.
	users   []user
	reached lp.Var
	// fastest marks a schedule group's first level.
	fastest bool
}

// rateLevels lists the levels by schedule group, the fastest of each first.
//
//	rate[κ,c,level] ≥ D[q,κ,c] for each q at that level,  rate[level] ≥ rate[faster level]
func (n *Node) rateLevels() []level {
	if n.levels != nil {
		return n.levels
	}
	m := n.model
	demand := func(u user) cost.Demand { return m.Space.Checker.Cost.Demand(int(u.query.ID)) }
	users := slices.Clone(n.users)
	slices.SortStableFunc(users, func(a, b user) int {
		return cmp.Or(demand(a).Group-demand(b).Group, cmp.Compare(demand(b).PerSecond, demand(a).PerSecond))
	})
	for group := range stretches(users, func(u user) int { return demand(u).Group }) {
		demands := make([]lp.Demand, len(group))
		for i, u := range group {
			demands[i] = lp.Demand{When: u.depends(), Level: demand(u).PerSecond}
		}
		steps := m.thresholds(m.nodeName("rate", nil, n), demands)
		i := len(steps)
		for equal := range stretches(group, demand) {
			i--
			l := level{perSecond: steps[i].Level, users: equal, reached: steps[i].Reached, fastest: i == len(steps)-1}
			if i > 0 {
				l.perSecond -= steps[i-1].Level
			}
			n.levels = append(n.levels, l)
		}
	}
	return n.levels
}

// stretches splits users wherever the key changes.
func stretches[K comparable](users []user, key func(user) K) iter.Seq[[]user] {
	return func(yield func([]user) bool) {
		for start, end := 0, 1; start < len(users); end++ {
			if end < len(users) && key(users[end]) == key(users[start]) {
				continue
			}
			if !yield(users[start:end]) {
				return
			}
			start = end
		}
	}
}

// Executions is how often the node runs at query time, per second.
func (n *Node) Executions() (total lp.Expr) {
	if !n.Candidate.AtQuery() {
		return total
	}
	for _, l := range n.rateLevels() {
		total = total.Plus(l.reached.Times(l.perSecond))
	}
	return total
}

// HeldMS is how long the node holds its memory at query time, times its executions
// per second. The least latency of any plan through the node counts directly, and
// only the excess needs a big-M.
func (n *Node) HeldMS() (total lp.Expr) {
	if !n.Candidate.AtQuery() {
		return total
	}
	mostMS := n.mostHeldMS()
	var leastMS float64
	var faster []lp.Expr
	for _, l := range n.rateLevels() {
		if l.fastest {
			leastMS, faster = mostMS, nil
		}
		for _, u := range l.users {
			leastMS = min(leastMS, u.leastMS())
		}
		held := lp.Sum(l.reached.Times(leastMS))
		if n.excessMatters(l, leastMS, mostMS) {
			held = held.Plus(n.heldExcess(l, leastMS, mostMS, faster))
		}
		faster = []lp.Expr{held}
		total = total.Plus(held.Times(l.perSecond))
	}
	return total
}

// excessMatters reports whether a level's memory can be held longer than its least,
// at a cost that is not negligible.
func (n *Node) excessMatters(l level, leastMS, mostMS float64) bool {
	// An upper bound is widened by tolerance.Rounding, so equal times differ by that.
	const sameTime = 10 * tolerance.Rounding
	if l.perSecond == 0 || mostMS <= leastMS*(1+sameTime) {
		return false
	}
	m, c := n.model, n.Candidate
	price := m.Space.Checker.Objective.Held(c.Candidate)
	return m.opts.Negligible == 0 || price*l.perSecond*(mostMS-leastMS) > m.opts.Negligible
}

// heldExcess is E, the time that a level's memory is held beyond its least.
//
//	least × rate + E ≥ H − max H (1 − rate)
//	least × rate + E ≥ least(q) D[q,κ,c],  and ≥ the same at the faster level
func (n *Node) heldExcess(l level, leastMS, mostMS float64, faster []lp.Expr) lp.Expr {
	times := slices.Concat(faster, []lp.Expr{n.model.while(n.slowestReader(), l.reached, lp.Const(1))})
	for _, u := range l.users {
		if u.leastMS() > leastMS {
			times = append(times, lp.Sum(u.depends().Times(min(u.leastMS(), mostMS))))
		}
	}
	for i := range times {
		times[i] = times[i].Minus(l.reached.Times(leastMS))
	}
	return n.model.longest(n.model.nodeName("held", nil, n), mostMS, times...).ms
}

// holder is the node whose users decide how long this one holds its memory.
func (n *Node) holder() *Node {
	if owner := n.model.owner(n.at.Context); owner != nil {
		return owner
	}
	return n
}

func (n *Node) mostHeldMS() (most float64) {
	for _, u := range n.holder().users {
		most = max(most, n.model.mostLatency(u.query))
	}
	return most
}

// slowestReader is how long a query-time node holds its memory, if it runs: until
// the slowest query that depends on its context is done.
//
//	H[m] ≥ L[q] − max L[q] (1 − D[q,m])
func (n *Node) slowestReader() *duration {
	m, holder := n.model, n.holder()
	if len(holder.users) == 1 {
		return m.latency(holder.users[0].query)
	}
	if holder.slowest == nil {
		times := make([]lp.Expr, len(holder.users))
		for i, u := range holder.users {
			times[i] = m.while(m.latency(u.query), u.depends(), lp.Const(1))
		}
		holder.slowest = m.longest(m.nodeName("slowest_reader", nil, holder), holder.mostHeldMS(), times...)
	}
	return holder.slowest
}
