package coplan

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/coplan/coplan/accuracy"
	"github.com/coplan/coplan/internal/tolerance"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
	"github.com/coplan/coplan/search"
)

// Options steer [Select]. The zero value asks for a proven optimum.
// The deadline comes with the context.
type Options struct {
	// Solver gets every MILP that the search writes, which may be none; the strategy [MILP] leaves it the
	// whole memo. Nil means the built-in solver, and the best installed one where that fails.
	Solver lp.Solver
	// Gap is the relative gap at which a plan counts as optimal; 0 means 1e-6.
	Gap float64
	// Threads is how many goroutines search side by side; 0 means GOMAXPROCS.
	Threads int
	// Work, unless 0, ends the search after so many units of counted work, each about a second of one
	// core. Unlike a deadline, it gives the same plan and bound every time, for the same Threads and solvers.
	Work float64
	// Seed varies the search's random choices.
	Seed        uint64
	Formulation Formulation
	Strategy    Strategy
	// RequireAll names candidates that the plan must run, and Forbid those that it must not, to see
	// what that costs. Each is short for a constraint of the memo.
	RequireAll, Forbid []string
	// From is a plan of an earlier memo, such as a plan file unmarshals into. Its candidates with
	// keep: always count as deployed, what still fits of it is the first plan, and its proofs
	// hold where the memo has not changed.
	From *Selection
	// KeepDominated makes [Export] keep every legal plan, and write x[c] for every
	// candidate c, so that rows of one's own can be added to the file.
	KeepDominated bool

	// Accuracy is nil for the model that the memo's ErrorBudget names.
	Accuracy accuracy.Model
	// Evidence is nil for [accuracy.Declared].
	Evidence accuracy.Evidence
	// Realizer is nil to accept every legal plan.
	Realizer Realizer

	// Progress, if set, hears of each better plan or bound: one call at a time,
	// and none after Select returns.
	Progress func(Progress)
	// Logger, if set, gets a debug message for each step of the search that gains.
	Logger *slog.Logger
}

// Formulation chooses the MILP. The zero value is Flow.
type Formulation = search.Formulation

// The formulations, which have the same optimum.
const (
	// Flow is the tight model.
	Flow = search.Flow
	// Plain is rows 1 to 10 alone, warm-started and solved once: a baseline.
	Plain = search.Plain
)

// Strategy chooses how plans are searched for. The zero value is Exact; the
// others are baselines that show what exactness buys.
type Strategy = search.Strategy

// The strategies. The heuristics prove nothing.
const (
	// Exact returns the cheapest plan, with a proof or a true gap.
	Exact = search.Exact
	// MILP has Options.Solver solve the whole memo's model, from a greedy plan. It is slower than Exact, and is for testing a back end.
	MILP = search.MILP
	// Alone plans each query without regard to the others.
	Alone = search.Alone
	// Greedy keeps materializing the result that saves most (Roy et al.).
	Greedy = search.Greedy
	// Labelling flips shareable results on and off by their utility (BigSubs).
	Labelling = search.Labelling
	// Benefit keeps adding the result that saves most for its share of the limits (Harinarayan et al.).
	Benefit = search.Benefit
	// SetGreedy gives each group, from the leaves up, the sub-plan that is cheapest as a set, as e-graph extractors do.
	SetGreedy = search.SetGreedy
	// Exhaustive costs every plan; it is for small memos.
	Exhaustive = search.Exhaustive
)

func (o *Options) validate() error {
	switch {
	case !(o.Gap >= 0 && o.Gap <= 1):
		return fmt.Errorf("the gap is %g, not a share between 0 and 1", o.Gap)
	case !(o.Work >= 0):
		return fmt.Errorf("the work is %g, not an amount of 0 or more", o.Work)
	case o.Threads < 0:
		return fmt.Errorf("%d threads", o.Threads)
	case o.Formulation != "" && o.Formulation != Flow && o.Formulation != Plain:
		return fmt.Errorf("the formulation is %q, not flow or plain", o.Formulation)
	case o.Strategy != "" && !slices.Contains(search.Strategies(), o.Strategy):
		return fmt.Errorf("the strategy is %q, not one of %q", o.Strategy, search.Strategies())
	case o.From == nil:
		return nil
	}
	if err := o.From.Validate(); err != nil {
		return fmt.Errorf("in the earlier plan, %w", err)
	}
	return nil
}

// forSearch returns the options of a search that began at some time.
func (o *Options) forSearch(start time.Time) search.Options {
	opts := search.Options{
		Strategy: o.Strategy, Formulation: o.Formulation, Solver: o.Solver,
		Gap: o.Gap, Threads: o.Threads, Seed: o.Seed, Logger: o.Logger,
	}
	if hear := o.Progress; hear != nil {
		opts.Progress = func(cost, bound float64, build func() *plan.Graph) {
			hear(Progress{time.Since(start), cost, bound, build})
		}
	}
	return opts
}

// Realizer turns the selected plan into something that runs. [Select] calls it
// once, with the checked plan. An error means that the memo offered a
// combination that cannot be built; Select returns it and does not search again.
type Realizer interface {
	Realize(ctx context.Context, m *memo.Memo, s *Selection) error
}

// RealizerFunc is a function as a [Realizer].
type RealizerFunc func(ctx context.Context, m *memo.Memo, s *Selection) error

// Realize calls f.
func (f RealizerFunc) Realize(ctx context.Context, m *memo.Memo, s *Selection) error {
	return f(ctx, m, s)
}

// Progress is the state of a running search.
type Progress struct {
	Elapsed time.Duration
	// Cost is that of the best legal plan so far, +Inf while there is none. Under
	// cost model 3, it and LowerBound are the objective's.
	Cost       float64
	LowerBound float64

	build func() *plan.Graph
}

// Gap is (Cost − LowerBound) / Cost, and 1 while there is no plan.
func (p Progress) Gap() float64 { return tolerance.Gap(p.Cost, p.LowerBound) }

// Plan builds the plan that Cost is of, or returns nil while there is none.
func (p Progress) Plan() *plan.Plan {
	if p.build == nil {
		return nil
	}
	return p.build().Plan()
}
