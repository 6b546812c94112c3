package coplan

import (
	"context"
	"log/slog"
	"time"

	"github.com/coplan/coplan/accuracy"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
)

// Options steer [Select]. The zero value asks for a proven optimum from the
// best solver present. The deadline comes with the context.
type Options struct {
	// Solver is the back end. Nil chooses for each model: the built-in one where it
	// is quickest, else HiGHS if present, then CBC; and another if that one fails.
	Solver lp.Solver
	// Gap is the relative gap at which a plan counts as optimal; 0 means 1e-6.
	Gap float64
	// Threads is how many goroutines search side by side; 0 means GOMAXPROCS.
	Threads     int
	Formulation Formulation
	Strategy    Strategy
	// Require names a candidate that the plan must run, to see what that costs.
	Require string
	// RequireAll names more such candidates, and Forbid those that it must not run.
	RequireAll, Forbid []string
	// From is a plan of an earlier memo, such as a plan file unmarshals into. Its candidates with
	// keep: always count as deployed, what still fits of it is the first plan, and its proofs
	// hold where the memo has not changed.
	From *Selection
	// KeepDominated makes [Export] keep every legal plan, and write x[c] for every
	// candidate c, so that rows of one's own can be added to the file.
	KeepDominated bool

	// Accuracy is nil for [accuracy.EqualShares].
	Accuracy accuracy.Model
	// Evidence is nil for [accuracy.Declared].
	Evidence accuracy.Evidence
	// Realizer is nil to accept every legal plan.
	Realizer Realizer

	// Progress, if set, hears of each better plan or bound: one call at a time,
	// and none after Select returns.
	Progress func(Progress)
	// Logger, if set, gets a debug message for each stage of the search.
	Logger *slog.Logger
}

// Formulation chooses the MILP. The zero value is Flow.
type Formulation string

// The formulations, which have the same optimum.
const (
	// Flow is the tight model, solved in stages.
	Flow Formulation = "flow"
	// Plain is rows 1 to 10 alone, warm-started and solved once: a baseline.
	Plain Formulation = "plain"
)

// Strategy chooses how plans are searched for. The zero value is Exact; the
// others are baselines that show what exactness buys.
type Strategy string

// The strategies. The heuristics prove nothing.
const (
	// Exact returns the cheapest plan, with a proof or a true gap.
	Exact Strategy = "exact"
	// Alone plans each query without regard to the others.
	Alone Strategy = "alone"
	// Greedy keeps materializing the result that saves most (Roy et al.).
	Greedy Strategy = "greedy"
	// Labelling flips shareable results on and off by their utility (BigSubs).
	Labelling Strategy = "labelling"
	// Benefit keeps adding the result that saves most for its share of the limits (Harinarayan et al.).
	Benefit Strategy = "benefit"
	// SetGreedy gives each group, from the leaves up, the sub-plan that is cheapest as a set, as e-graph extractors do.
	SetGreedy Strategy = "set-greedy"
	// Exhaustive costs every plan; it is for small memos.
	Exhaustive Strategy = "exhaustive"
)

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

	plan func() *plan.Plan
}

// Gap is (Cost − LowerBound) / Cost, and 1 while there is no plan.
func (p Progress) Gap() float64 { return relativeGap(p.Cost, p.LowerBound) }

// Plan builds the plan that Cost is of, or returns nil while there is none.
func (p Progress) Plan() *plan.Plan {
	if p.plan == nil {
		return nil
	}
	return p.plan()
}

func relativeGap(cost, bound float64) float64 {
	if bound >= cost {
		return 0
	}
	return 1 - bound/cost
}
