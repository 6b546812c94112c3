package cli

import (
	"context"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"time"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/backends"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/report"
)

// Search holds the flags of a command that selects a plan.
type Search struct {
	// JSON is set by --json.
	JSON     bool
	Deadline time.Duration

	solver, formulation, strategy string
	gap, work                     float64
	seed                          uint64
	threads                       int
	verbose                       bool
}

// SearchFlags declares --json, --solver, --deadline, --work, --seed, --gap, --formulation,
// --strategy, --threads and -v, with the command's own default gap and deadline.
func SearchFlags(fs *flag.FlagSet, gap float64, deadline time.Duration) *Search {
	s := new(Search)
	fs.BoolFunc("v", "log each gain of the search, and a table of its workers, to standard error", s.setVerbose)
	fs.BoolVar(&s.JSON, "json", false, "print the plan as JSON, and nothing else")
	fs.StringVar(&s.solver, "solver", "auto", "the back end: auto, "+strings.Join(backends.Names(), ", "))
	fs.DurationVar(&s.Deadline, "deadline", deadline, "return the best plan so far after this long; 0 for no deadline")
	fs.Float64Var(&s.work, "work", 0, "return the best plan after this much counted work, the same every time; a unit is about a second of one core")
	fs.Uint64Var(&s.seed, "seed", 0, "vary the search's random choices")
	fs.Float64Var(&s.gap, "gap", gap, "stop once the plan is proven within this relative gap; 0 means 1e-6")
	fs.StringVar(&s.formulation, "formulation", string(coplan.Flow), "flow, or plain for the unstrengthened baseline")
	fs.StringVar(&s.strategy, "strategy", string(coplan.Exact),
		"exact; milp, to leave it all to --solver; or a baseline: alone, greedy, labelling, benefit, set-greedy, exhaustive")
	fs.IntVar(&s.threads, "threads", 0, "how many threads search; 0 for one per core")
	return s
}

// Options returns the options that the flags ask for.
func (s *Search) Options() (coplan.Options, error) {
	var solver lp.Solver // nil lets the search choose
	var err error
	if s.solver != "auto" && s.solver != "" {
		solver, err = backends.ByName(s.solver)
	}
	if err == nil && s.Deadline < 0 {
		err = fmt.Errorf("the deadline %v is negative", s.Deadline)
	}
	return coplan.Options{
		Solver: solver, Gap: s.gap, Work: s.work, Seed: s.seed, Threads: s.threads, Logger: s.logger(),
		Formulation: coplan.Formulation(s.formulation), Strategy: coplan.Strategy(s.strategy),
	}, BadInput(err)
}

// Within returns a context that ends at the deadline, counted from start.
func (s *Search) Within(ctx context.Context, start time.Time) (context.Context, context.CancelFunc) {
	if s.Deadline == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithDeadline(ctx, start.Add(s.Deadline))
}

// Select is coplan.Select within the deadline, counted from start, showing its
// progress if standard error is a terminal, and under -v what each worker did.
func (s *Search) Select(
	ctx context.Context, env Env, start time.Time, m *memo.Memo, opts coplan.Options,
) (*coplan.Selection, error) {
	ctx, cancel := s.Within(ctx, start)
	defer cancel()
	erase := ShowProgress(env, &opts)
	selection, err := coplan.Select(ctx, m, opts)
	erase()
	if err != nil {
		return nil, err
	}
	return selection, s.ShowWorkers(env, selection)
}

// ShowWorkers writes what each worker did to standard error, under -v.
func (s *Search) ShowWorkers(env Env, selection *coplan.Selection) error {
	if !s.verbose {
		return nil
	}
	return report.Workers(env.Stderr, selection)
}

// ShowProgress makes a search draw a line on standard error, if that is a terminal with no other use.
func ShowProgress(env Env, opts *coplan.Options) (erase func()) {
	line := &progressLine{w: env.Stderr}
	if terminal(env.Stderr) && opts.Logger == nil && opts.Progress == nil {
		opts.Progress = line.show
	}
	return line.erase
}

func terminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := f.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}

// progressLine redraws one line. It uses no escape codes, which not every terminal has.
type progressLine struct {
	w     io.Writer
	width int
	shown time.Duration
}

func (l *progressLine) show(p coplan.Progress) {
	const often = 20 * time.Millisecond
	if l.width > 0 && p.Elapsed-l.shown < often {
		return
	}
	l.shown = p.Elapsed
	text := fmt.Sprintf("%.1fs  no plan yet  bound %.6g", p.Elapsed.Seconds(), p.LowerBound)
	if !math.IsInf(p.Cost, 1) {
		text = fmt.Sprintf("%.1fs  best %.6g  bound %.6g  gap %.3g%%  (Ctrl-C keeps the best)",
			p.Elapsed.Seconds(), p.Cost, p.LowerBound, 100*p.Gap())
	}
	l.width = max(l.width, len(text))
	fmt.Fprintf(l.w, "\r%-*s", l.width, text)
}

func (l *progressLine) erase() {
	if l.width > 0 {
		fmt.Fprintf(l.w, "\r%*s\r", l.width+len("^C"), "")
	}
}
