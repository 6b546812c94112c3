package coplan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/internal/search"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/backends"
	"github.com/coplan/coplan/lp/builtin"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/plan"
)

// job is one call: a valid memo, and options with their defaults filled in.
type job struct {
	checker *check.Checker
	index   *memo.Index
	// memo is the caller's. The index's also has what Options.From deploys.
	memo *memo.Memo
	opts Options
	// first has the choices of the first plan, or is nil.
	first plan.Chooser

	start      time.Time
	validating time.Duration
}

// leastGap is below what solvers' tolerances can prove.
const leastGap = 1e-9

var methods = map[Strategy]search.Method{
	Exact:      search.Staged,
	Alone:      search.Alone,
	Greedy:     search.Greedy,
	Labelling:  search.Labelling,
	Benefit:    search.Benefit,
	SetGreedy:  search.Extraction,
	Exhaustive: search.Exhaustive,
}

func newJob(ctx context.Context, m *memo.Memo, opts Options) (*job, error) {
	start := time.Now()
	opts.Formulation = cmp.Or(opts.Formulation, Flow)
	opts.Strategy = cmp.Or(opts.Strategy, Exact)
	if err := opts.validate(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalidOptions, err)
	}
	opts.Gap = max(cmp.Or(opts.Gap, lp.DefaultGap), leastGap)
	opts.Threads = cmp.Or(opts.Threads, runtime.GOMAXPROCS(0))
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	if opts.Require != "" {
		opts.RequireAll = append(slices.Clip(opts.RequireAll), opts.Require)
	}
	rules := check.Options{Accuracy: opts.Accuracy, Evidence: opts.Evidence, Require: opts.RequireAll, Forbid: opts.Forbid}
	checker, err := check.New(ctx, deployedBy(m, opts.From), rules)
	if errors.Is(err, check.ErrUnknownCandidate) {
		return nil, fmt.Errorf("%w: %w", ErrInvalidOptions, err)
	}
	if err != nil {
		return nil, err
	}
	j := &job{checker: checker, index: checker.Index, memo: m, opts: opts, start: start}
	if opts.From != nil {
		j.first = choicesOf(j.index, opts.From)
	}
	j.validating = time.Since(start)
	return j, nil
}

func (o *Options) validate() error {
	_, known := methods[o.Strategy]
	switch {
	case !(o.Gap >= 0 && o.Gap <= 1):
		return fmt.Errorf("the gap is %g, not a share between 0 and 1", o.Gap)
	case o.Threads < 0:
		return fmt.Errorf("%d threads", o.Threads)
	case o.Formulation != Flow && o.Formulation != Plain:
		return fmt.Errorf("the formulation is %q, not flow or plain", o.Formulation)
	case !known:
		return fmt.Errorf("the strategy is %q, not exact, alone, greedy, labelling, benefit, set-greedy or exhaustive", o.Strategy)
	case o.From == nil:
		return nil
	}
	if err := o.From.Validate(); err != nil {
		return fmt.Errorf("in the earlier plan, %w", err)
	}
	return nil
}

func (j *job) searchOptions() search.Options {
	how := search.Options{
		Method: methods[j.opts.Strategy], Solver: j.solver(), Gap: j.opts.Gap,
		Threads: j.opts.Threads, Logger: j.opts.Logger, Start: j.first,
	}
	if j.opts.Strategy == Exact && j.opts.Formulation == Plain {
		how.Method = search.Plain
	}
	if j.opts.Solver == nil {
		how.Fallback = sync.OnceValue(installedSolver)
	}
	if j.opts.Progress != nil {
		how.Progress = func(cost, bound float64, build func() *plan.Graph) {
			p := Progress{Elapsed: time.Since(j.start), Cost: cost, LowerBound: bound}
			if build != nil {
				p.plan = func() *plan.Plan { return build().Plan() }
			}
			j.opts.Progress(p)
		}
	}
	return how
}

// solver gets each model first. The built-in one is the quickest on most of ours.
func (j *job) solver() lp.Solver {
	if j.opts.Solver != nil {
		return j.opts.Solver
	}
	return builtin.New()
}

// installedSolver is the best back end other than the built-in one, or nil. To look takes some ms.
func installedSolver() lp.Solver {
	if solver := backends.Default(); solver.Name() != builtin.New().Name() {
		return solver
	}
	return nil
}
