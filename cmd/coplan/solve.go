package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/coplan/coplan/cmd/cli"
	"github.com/coplan/coplan/internal/human"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/backends"
	"github.com/coplan/coplan/lp/mpsfile"
)

// solveFlags are what solve and compare have in common.
type solveFlags struct {
	json     bool
	deadline time.Duration
	opts     lp.Options
}

func newSolveFlags(fs *flag.FlagSet) *solveFlags {
	f := new(solveFlags)
	fs.BoolVar(&f.json, "json", false, "print JSON, and nothing else")
	fs.DurationVar(&f.deadline, "deadline", time.Minute, "stop a solver after this long; 0 for no deadline")
	fs.Float64Var(&f.opts.Gap, "gap", lp.DefaultGap, "stop once the point is proven within this relative gap")
	fs.IntVar(&f.opts.Threads, "threads", 1, "how many threads a solver may use")
	fs.BoolVar(&f.opts.Relax, "relax", false, "solve the LP relaxation")
	fs.Float64Var(&f.opts.AbsGap, "abs-gap", 0, "or within this absolute gap")
	fs.IntVar(&f.opts.NodeLimit, "nodes", 0, "stop after about this many nodes; 0 for no limit")
	fs.IntVar(&f.opts.Seed, "seed", 0, "vary the solver's random choices")
	fs.BoolVar(&f.opts.NoPresolve, "no-presolve", false, "turn the solver's presolve off")
	return f
}

// setParam takes one --option.
func (f *solveFlags) setParam(text string) error {
	name, value, ok := strings.Cut(text, "=")
	if !ok || name == "" {
		return errors.New("expected NAME=VALUE")
	}
	if f.opts.Params == nil {
		f.opts.Params = map[string]string{}
	}
	f.opts.Params[name] = value
	return nil
}

func (f *solveFlags) withDeadline(ctx context.Context) (context.Context, context.CancelFunc) {
	if f.deadline == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, f.deadline)
}

func (f *solveFlags) check() error {
	if f.deadline < 0 || f.opts.Threads < 0 || !(f.opts.Gap >= 0 && f.opts.Gap < lp.Inf) {
		return cli.Usagef("--deadline %v, --gap %g and --threads %d must be finite and not negative", f.deadline, f.opts.Gap, f.opts.Threads)
	}
	if o := f.opts; o.NodeLimit < 0 || o.Seed < 0 || o.Seed > math.MaxInt32 || !(o.AbsGap >= 0 && o.AbsGap < lp.Inf) {
		return cli.Usagef("--abs-gap %g, --nodes %d and --seed %d must be finite and not negative, and the seed under 2³¹",
			o.AbsGap, o.NodeLimit, o.Seed)
	}
	return nil
}

// attempt is one solver's answer to one problem. If the solver failed, the
// result has the last checked point that it reported, if any, and no bound.
type attempt struct {
	solver string
	*lp.Result
	took time.Duration
	err  error
}

func (f *solveFlags) solve(ctx context.Context, p *lp.Problem, solver lp.Solver) attempt {
	start := time.Now()
	ctx, cancel := f.withDeadline(ctx)
	defer cancel()
	soFar := &lp.Result{Objective: math.NaN(), Bound: -direction(p) * lp.Inf}
	opts := f.opts
	opts.Progress = func(now lp.Progress) {
		if now.Point != nil {
			soFar.Point, soFar.Objective = now.Point, p.Objective(now.Point)
		}
	}
	res, err := lp.Solve(ctx, p.Model(), solver, opts)
	switch {
	case errors.Is(err, lp.ErrCrossedBounds): // a mistake in a program, but in a file a fact
		res, err = &lp.Result{Status: lp.Infeasible, Objective: math.NaN(), Bound: direction(p) * lp.Inf}, nil
	case err != nil:
		res = soFar
	}
	return attempt{solver: solver.Name(), Result: res, took: time.Since(start), err: err}
}

// direction is 1 for a minimization, and -1 for a maximization.
func direction(p *lp.Problem) float64 {
	if p.Maximize {
		return -1
	}
	return 1
}

// answerJSON has null for a number that is missing or infinite.
type answerJSON struct {
	Solver    string   `json:"solver"`
	Status    string   `json:"status"`
	Objective *float64 `json:"objective"`
	Bound     *float64 `json:"bound"`
	Gap       *float64 `json:"gap"`
	Seconds   float64  `json:"seconds"`
	Corrected bool     `json:"corrected,omitempty"`
	Error     string   `json:"error,omitempty"`
}

// answer is a with its numbers divided by scale.
func (a attempt) answer(scale float64) answerJSON {
	answer := answerJSON{
		Solver: a.solver, Status: a.Status.String(), Seconds: a.took.Seconds(), Corrected: a.Corrected,
		Objective: ifFinite(a.Objective / scale), Bound: ifFinite(a.Bound / scale), Gap: ifFinite(a.Gap()),
	}
	if a.err != nil {
		answer.Status, answer.Error = "error", a.err.Error()
	}
	return answer
}

// correction is a line that says that the answer is not the solver's own, or "".
func (a attempt) correction() string {
	if !a.Corrected {
		return ""
	}
	return fmt.Sprintf("corrected  the answer of %s was wrong, and the built-in solver went on from it\n", a.solver)
}

func ifFinite(x float64) *float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return nil
	}
	return &x
}

func orDash(x *float64, digits int) string {
	if x == nil {
		return "-"
	}
	return strconv.FormatFloat(*x, 'g', digits, 64)
}

const noSolverRan = interrupted("no solver has run")

func solveCommand(fs *flag.FlagSet) cli.Action {
	flags := newSolveFlags(fs)
	name := fs.String("solver", "auto", "the back end: auto, "+strings.Join(backends.Names(), ", "))
	fs.Func("option", "one of the back end's own options, as `NAME=VALUE`; may be repeated", flags.setParam)
	showLog := fs.Bool("log", false, "write the solver's own log to standard error")
	wantConflict := fs.Bool("conflict", false, "if the model is infeasible, print rows and bounds that cannot all hold")
	return func(ctx context.Context, env cli.Env, args []string) error {
		if *showLog {
			flags.opts.Log = env.Stderr
		}
		solver, err := backends.ByName(*name)
		if err = errors.Join(err, flags.check()); err != nil {
			return cli.BadInput(err)
		}
		p, err := readInput(ctx, env, args, mpsfile.Read)
		if err != nil {
			return noSolverRan.or(ctx, cli.BadInput(err))
		}
		a := flags.solve(ctx, p, solver)
		var c *conflict
		if a.err == nil && *wantConflict {
			c, a.err = flags.findConflict(ctx, p, solver, a.Status)
		}
		if errors.Is(a.err, lp.ErrBadParam) {
			return cli.BadInput(a.err)
		}
		if err := flags.report(env.Stdout, p, a, c); err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		return nil
	}
}

// report writes the answer. If the solver failed, it writes any point found
// before that, and returns the failure.
func (f *solveFlags) report(w io.Writer, p *lp.Problem, a attempt, c *conflict) error {
	if a.err != nil && !a.HasPoint() {
		return a.err
	}
	write := writeSolution
	if f.json {
		write = writeSolutionJSON
	}
	return errors.Join(a.err, write(w, p, a, c))
}

func writeSolutionJSON(w io.Writer, p *lp.Problem, a attempt, c *conflict) error {
	byName := func(names []string, values []float64) map[string]float64 {
		named := make(map[string]float64, len(values))
		for i, x := range values {
			named[names[i]] = x
		}
		return named
	}
	return cli.WriteJSON(w, struct {
		answerJSON
		Values   map[string]float64 `json:"values"`
		Duals    map[string]float64 `json:"duals,omitempty"`
		Conflict *conflict          `json:"conflict,omitempty"`
	}{a.answer(1), byName(p.VarNames, a.Point), byName(p.RowNames, a.Duals), c})
}

func writeSolution(out io.Writer, p *lp.Problem, a attempt, c *conflict) error {
	w, answer := bufio.NewWriter(out), a.answer(1)
	fmt.Fprintf(w, "%v\n\nstatus     %s (%s, %.3f s)\n", p.Stats(), answer.Status, a.solver, answer.Seconds)
	fmt.Fprintf(w, "objective  %s\nbound      %s\ngap        %s\n", orDash(answer.Objective, 12), orDash(answer.Bound, 12), orDash(answer.Gap, 3))
	fmt.Fprint(w, a.correction())
	if a.HasPoint() && p.Scale != 1 {
		fmt.Fprintf(w, "unscaled   %.12g (the objective divided by the file's scale, %g)\n", a.Objective/p.Scale, p.Scale)
	}
	if a.HasPoint() {
		fmt.Fprintln(w, "\nnonzero values:")
	}
	for j, x := range a.Point {
		if x != 0 {
			fmt.Fprintf(w, "  %-24s %.12g\n", human.Plain(p.VarNames[j]), x)
		}
	}
	if c != nil {
		c.write(w)
	}
	return w.Flush()
}
