package extract

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/internal/work"
	"github.com/coplan/coplan/plan"
)

// memoAnnealer anneals the choices of a Memo. A move changes an input's candidate in every context at
// once, which in a space would take one move for each, all uphill but the last.
type memoAnnealer struct {
	*Memo
	sums
	work.Counter
	random      *rand.Rand
	temperature float64
	// choices, estimate and readers are by input. estimate is what one more context would pay for it, as of the last refresh.
	choices  []int32
	estimate []float64
	readers  []readers
	// open lists the plan's inputs that have a choice, as of then too.
	open []int32
	// copies counts each candidate's runs, and homes has the readers of one that runs outside their contexts.
	copies []int32
	homes  []readers
	// While choosing, inputs that join the plan get new choices, and doubled notes those that get one more context.
	choosing bool
	doubled  []int32
}

// reader is a context, at the rate of one class of queries.
type reader struct {
	context plan.ContextID
	class   int32
}

// readers counts the edges from each.
type readers []readerCount

type readerCount struct {
	reader
	edges int32
}

// add counts one edge more or less, and reports whether that is the reader's first or last.
func (rs *readers) add(r reader, change int32) bool {
	list := *rs
	for i := range list {
		if list[i].reader != r {
			continue
		}
		if list[i].edges += change; list[i].edges > 0 {
			return false
		}
		list[i], *rs = list[len(list)-1], list[:len(list)-1]
		return true
	}
	*rs = append(*rs, readerCount{r, 1})
	return true
}

// Anneal cools once for some ticks, from the cheapest trees. Its plan may be illegal, or nil.
func (m *Memo) Anneal(ctx context.Context, ticks int, random *rand.Rand) *check.Plan {
	n := len(m.cheapest)
	a := memoAnnealer{
		Memo: m, sums: newSums(m.most, m.weights), random: random,
		choices: slices.Clone(m.cheapest), estimate: make([]float64, n), readers: make([]readers, n),
		copies: make([]int32, len(m.runs)), homes: make([]readers, len(m.runs)),
	}
	a.recount()
	for i, q := range m.queries {
		a.read(reader{plan.QueryContext(q), m.classOf[i]}, m.checker.Index.Outputs[q], 1)
	}
	best, least, scale := slices.Clone(a.choices), math.Inf(1), a.cost
	for effort := ticks / ticksPerMemoEdge; a.Effort < effort && a.Charge(ctx, ticksPerMemoEdge); {
		before := a.Effort
		if a.refresh(); len(a.open) == 0 {
			break
		}
		scale = min(scale, a.cost)
		mean := scale / float64(len(a.open))
		a.adjustPenalties(scale, mean)
		a.temperature = mean * memoHottest * math.Pow(memoColdest/memoHottest, min(1, float64(a.Effort)/(quenchAt*float64(effort))))
		if float64(a.Effort) > quenchAt*float64(effort) {
			a.temperature = 0
		}
		for next := a.Effort + int(memoRefresh*float64(a.Effort-before)); a.Effort < next; {
			if a.try(a.open[random.IntN(len(a.open))]); a.broken == 0 && a.cost < least*(1-leastGain) {
				least = a.cost
				copy(best, a.choices)
				a.Effort += n / 32
			}
		}
	}
	return m.plan(ctx, best)
}

// read adds a reader to some inputs, or with a change of -1 takes it off.
func (a *memoAnnealer) read(r reader, inputs []int32, change int32) {
	for _, input := range inputs {
		others := len(a.readers[input])
		a.Effort += stepEffort + others/2
		if !a.readers[input].add(r, change) {
			continue
		}
		if a.choosing && others == 0 {
			a.choices[input] = a.choose(r, input, -1)
		} else if a.choosing && a.sharedTwin(input) >= 0 {
			a.doubled = append(a.doubled, input)
		}
		a.run(r, a.choices[input], change)
	}
}

// run is read for a candidate.
func (a *memoAnnealer) run(r reader, candidate, change int32) {
	run := &a.runs[candidate]
	if run.shareable || !run.atQuery {
		if r.context = r.context.Home(a.checker.Index, candidate); !run.atQuery {
			r.class = 0
		}
		if !a.homes[candidate].add(r, change) {
			return
		}
	}
	a.copies[candidate] += change
	only := a.copies[candidate] == max(change, 0)
	if only {
		a.weigh(candidate, float64(change))
	}
	if only || !run.shareable {
		a.cost += float64(change) * run.standing
	}
	a.cost += float64(change) * run.execution * a.rates[r.class]
	a.read(r, run.in, change)
}

// sharedTwin is the shareable candidate that an input could read in place of its own, or -1.
func (a *memoAnnealer) sharedTwin(input int32) int32 {
	run := &a.runs[a.choices[input]]
	if run.twin < 0 {
		return -1
	}
	if _, allowed := slices.BinarySearch(a.from.Below(input), run.twin); !allowed {
		return -1
	}
	return run.twin
}

// serve adds the runs of a candidate for all readers of an input, or takes them off.
func (a *memoAnnealer) serve(input, candidate, change int32) {
	for _, r := range a.readers[input] {
		a.run(r.reader, candidate, change)
	}
}

// replace gives an input another candidate, and returns the one that it had. What both need stays in the plan.
func (a *memoAnnealer) replace(input, candidate int32, choosing bool) (old int32) {
	old, a.choices[input], a.choosing = a.choices[input], candidate, choosing
	a.serve(input, candidate, 1)
	a.choosing = false
	a.serve(input, old, -1)
	return old
}

// try changes what an input reads, shares what is then run twice where that gains, and keeps it all by the Metropolis rule.
func (a *memoAnnealer) try(input int32) {
	if a.Effort += stepEffort; len(a.readers[input]) == 0 {
		return
	}
	a.commitSums()
	ceiling, from := a.merit()+a.temperature*a.random.ExpFloat64(), a.from.Below(input)
	next := from[a.random.IntN(len(from))]
	if next == a.choices[input] || a.random.Float64() > randomChance {
		next = a.choose(a.readers[input][0].reader, input, a.choices[input])
	}
	a.doubled = a.doubled[:0]
	changes := [][2]int32{{input, a.replace(input, next, true)}}
	for _, shared := range a.doubled {
		if twin, before := a.sharedTwin(shared), a.merit(); twin >= 0 && len(a.readers[shared]) > 1 {
			if old := a.replace(shared, twin, false); a.merit() < before {
				changes = append(changes, [2]int32{shared, old})
			} else {
				a.replace(shared, old, false)
			}
		}
	}
	if a.merit() > ceiling {
		// The old sub-plan was whole while the new one was chosen, so its inputs have kept their choices.
		for _, change := range slices.Backward(changes) {
			a.replace(change[0], change[1], false)
		}
		a.undoSums()
	}
}

// choose returns the candidate that seems to add least to the plan. The input must have one that is not to be avoided.
func (a *memoAnnealer) choose(r reader, input, avoid int32) int32 {
	best, least, blur := int32(-1), math.Inf(1), memoNoise*a.temperature
	for _, candidate := range a.from.Below(input) {
		run, added := &a.runs[candidate], a.added(candidate)
		for _, in := range run.in {
			if run.shareable || !slices.ContainsFunc(a.readers[in], func(other readerCount) bool { return other.reader == r }) {
				added += a.estimate[in]
			}
		}
		if added-mostBlur*blur < least {
			added -= blur * a.random.ExpFloat64()
		}
		if candidate != avoid && (added < least || best < 0) {
			best, least = candidate, added
		}
	}
	return best
}

// added is what a candidate by itself would add to the merit.
func (a *memoAnnealer) added(candidate int32) float64 {
	a.Effort += 1 + len(a.runs[candidate].in)
	if a.sums.weights != nil && a.copies[candidate] == 0 {
		return a.price(candidate) + a.penaltyFor(candidate)
	}
	return a.price(candidate)
}

// refresh brings the estimates and the open inputs up to date.
func (a *memoAnnealer) refresh() {
	tree := func(candidate int32) float64 {
		total := a.added(candidate)
		for _, in := range a.runs[candidate].in {
			total += a.estimate[in]
		}
		return total
	}
	a.open = a.open[:0]
	for _, input := range a.order {
		least, chosen, from := math.Inf(1), a.choices[input], a.from.Below(input)
		switch twin := a.sharedTwin(input); {
		case len(a.readers[input]) == 0:
			for _, candidate := range from {
				least = min(least, tree(candidate))
			}
		case a.runs[chosen].shareable:
			least = 0
		case twin >= 0:
			least = min(tree(chosen), a.added(twin)-a.price(chosen))
		default:
			least = tree(chosen)
		}
		if a.estimate[input] = least; len(a.readers[input]) > 0 && len(from) > 1 {
			a.open = append(a.open, input)
		}
		a.Effort++
	}
}
