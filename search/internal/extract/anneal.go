package extract

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/internal/work"
	"github.com/coplan/coplan/search/internal/andor"
)

// Annealer improves plans by simulated annealing, in cycles that each start from the best.
// A move gives a port another run, and completes the plan greedily below it.
type Annealer struct {
	selection
	random *rand.Rand
	// hottest is where each cycle starts.
	hottest float64
	// estimate is what each vertex would add to the plan, and open lists the plan's
	// ports that have a choice. Both are as of the last refresh.
	estimate []float64
	open     []int32
	// The effort is in edges looked at. The present cycle lasts from start to end.
	work.Counter
	start, end int
	// scale is the mean cost of a run at the start of the cycle, and least the best cost since.
	scale, least, temperature float64
	// careful is set once a plan has turned out illegal. From then on every move is checked.
	careful bool
	move
}

// NewAnnealer returns an annealer for the plans of a graph. heat scales the temperature at which each cycle
// starts.
func NewAnnealer(g *andor.Graph, heat float64, random *rand.Rand) *Annealer {
	return &Annealer{selection: newSelection(g), estimate: make([]float64, len(g.Vertices)), hottest: heat * hottest, random: random}
}

// Run goes on for some effort, and returns the best legal plan that it then knows.
func (a *Annealer) Run(ctx context.Context, effort int, best *check.Plan) *check.Plan {
	for stop := a.Effort + effort; a.Effort < stop && a.goOn(ctx); {
		if a.Effort >= a.end && !a.reheat(best) {
			break
		}
		choices := a.cool(ctx, min(stop, a.end))
		if choices == nil {
			continue
		}
		switch found := a.Plan(ctx, choices); {
		case found.Better(best):
			best = found
		case !found.Better(nil):
			a.careful = true
			a.end = a.Effort
		}
	}
	return best
}

// Cycle is Run for one cycle of some effort.
func (a *Annealer) Cycle(ctx context.Context, effort int, best *check.Plan) *check.Plan {
	if !a.reheat(best) {
		return best
	}
	a.end = a.start + effort
	return a.Run(ctx, effort, best)
}

// reheat starts a cycle from a plan, if the graph has it.
func (a *Annealer) reheat(from *check.Plan) bool {
	choices := a.Choices(from.Graph)
	if choices == nil {
		return false
	}
	a.load(choices)
	a.least = a.cost
	a.scale = a.cost / float64(len(from.Runs))
	length := max(firstPasses*len(a.To), (a.end-a.start)*3/2)
	a.start, a.end = a.Effort, a.Effort+length
	return true
}

// cool moves until the effort reaches stop, and returns the cycle's best choices if they are new.
func (a *Annealer) cool(ctx context.Context, stop int) (best []int32) {
	for a.Effort < stop && a.goOn(ctx) {
		a.adjustPenalties(a.least, a.scale)
		a.refresh()
		progress := float64(a.Effort-a.start) / float64(a.end-a.start)
		a.temperature = a.scale * a.hottest * math.Pow(coldest/a.hottest, progress)
		for next := a.Effort + refreshPasses*len(a.To); a.Effort < next && len(a.open) > 0 && ctx.Err() == nil; {
			a.try(ctx, a.open[a.random.IntN(len(a.open))])
			if a.cost < a.least*(1-leastGain) && a.broken == 0 {
				a.least = a.cost
				best = append(best[:0], a.choices...)
			}
		}
	}
	return best
}

// refresh brings the estimates up to date. Now and then a vertex in the plan is not
// taken as free, but at a part of its area flow: its estimate shared among its readers.
func (a *Annealer) refresh() {
	a.Effort += len(a.To)
	a.open = a.open[:0]
	flow := 0.0
	if a.random.Float64() < flowChance {
		flow = a.random.Float64()
	}
	if a.Cyclic {
		a.estimateCycles(flow)
	}
	for v := range a.Root() {
		if !a.Vertices[v].Port {
			a.estimate[v] = a.estimateRun(v, flow)
			continue
		}
		a.estimate[v] = a.estimatePort(v)
		if a.readers[v] > 0 && len(a.Below(v)) > 1 {
			a.open = append(a.open, v)
		}
	}
}

// estimateCycles is a first pass, in which a port cannot yet see the runs that come after it.
func (a *Annealer) estimateCycles(flow float64) {
	a.Effort += len(a.To)
	for v := range a.estimate {
		a.estimate[v] = math.Inf(1)
	}
	for v := range a.Root() {
		if a.Vertices[v].Port {
			a.estimate[v] = a.estimatePort(v)
		} else {
			a.estimate[v] = a.estimateRun(v, flow)
		}
	}
}

func (a *Annealer) estimatePort(port int32) float64 {
	least := math.Inf(1)
	for _, run := range a.Below(port) {
		if a.readers[run] > 0 && a.readers[port] == 0 {
			return 0
		}
		if a.estimate[run] < least {
			least = a.estimate[run]
		}
	}
	return least
}

func (a *Annealer) estimateRun(run int32, flow float64) float64 {
	total := a.ownCost(run)
	for _, to := range a.Below(run) {
		if n := a.readers[to]; n == 0 || n == 1 && a.readers[run] > 0 {
			total += a.estimate[to]
		} else {
			total += flow * a.estimate[to] / float64(n)
		}
	}
	return total
}

// try changes what a port reads, and keeps that by the Metropolis rule.
func (a *Annealer) try(ctx context.Context, port int32) {
	a.Effort++
	if a.readers[port] == 0 {
		return
	}
	ceiling := a.merit() + a.temperature*a.random.ExpFloat64()
	changed := a.change(port, ceiling)
	a.Effort += len(a.trail)
	if changed && a.merit() <= ceiling && a.acyclic() && a.legal(ctx) {
		a.commit()
	} else {
		a.undo()
	}
}

func (a *Annealer) legal(ctx context.Context) bool {
	return !a.careful || a.broken > 0 || a.Plan(ctx, a.choices).Better(nil)
}

func (a *Annealer) goOn(ctx context.Context) bool {
	return a.Charge(ctx, ticksPerEdge+ticksPerEdge*min(len(a.To), uncached)/uncached)
}
