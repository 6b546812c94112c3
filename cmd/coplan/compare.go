package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/cmd/cli"
	"github.com/coplan/coplan/internal/textfile"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/backends"
	"github.com/coplan/coplan/lp/mpsfile"
	"github.com/coplan/coplan/memo"
)

func compareCommand(fs *flag.FlagSet) cli.Action {
	flags := newSolveFlags(fs)
	names := fs.String("solvers", "", "compare only these, separated by commas: "+strings.Join(backends.Names(), ", "))
	formulation := fs.String("formulation", string(coplan.Flow), "for a memo: flow, or plain for the unstrengthened baseline")
	goal := cli.GoalFlags(fs)
	return func(ctx context.Context, env cli.Env, args []string) error {
		c := comparison{flags: flags, goal: *goal}
		if err := errors.Join(c.choose(*names), flags.check()); err != nil {
			return cli.BadInput(err)
		}
		ready, err := readInput(ctx, env, args, func(r io.Reader) (*comparison, error) {
			return &c, c.read(ctx, r, args[0], coplan.Formulation(*formulation))
		})
		if err != nil {
			return noSolverRan.or(ctx, err)
		}
		return ready.run(ctx, env.Stdout)
	}
}

// comparison is one problem on several solvers.
type comparison struct {
	flags   *solveFlags
	goal    cli.Goal
	solvers []lp.Solver
	missing []string
	p       *lp.Problem
	// scale turns a memo's objective back into its cost; it is 1 for an MPS or LP file.
	scale float64
}

func (c *comparison) choose(names string) error {
	if names == "" {
		for _, b := range backends.All() {
			if b.Err == nil {
				c.solvers = append(c.solvers, b.Solver)
			} else {
				c.missing = append(c.missing, b.Name)
			}
		}
		return nil
	}
	for name := range strings.SplitSeq(names, ",") {
		solver, err := backends.ByName(strings.TrimSpace(name))
		if err != nil {
			return err
		}
		c.solvers = append(c.solvers, solver)
	}
	return nil
}

// read tells a memo from an MPS or LP file by its content.
func (c *comparison) read(ctx context.Context, r io.Reader, name string, formulation coplan.Formulation) error {
	text, err := textfile.NewReader(r)
	if err != nil {
		return cli.BadInput(err)
	}
	in := bufio.NewReader(text)
	head, _ := in.Peek(in.Size()) // a failure comes again when the rest is read
	if head = bytes.TrimSpace(head); !bytes.HasPrefix(head, []byte("{")) && !strings.Contains(strings.ToLower(name), ".json") {
		if g := c.goal; len(g.Limits) > 0 || g.CostModel != 0 || g.Objective != "" || g.ErrorBudget != "" {
			return cli.Usagef("--limit, --cost-model, --objective and --error-budget are for a memo, not for a model")
		}
		c.scale = 1
		c.p, err = mpsfile.Read(in)
		return cli.BadInput(err)
	}
	m, err := memo.Read(in)
	if err == nil {
		err = c.goal.Apply(m)
	}
	if err != nil {
		return cli.BadInput(err)
	}
	model, err := coplan.Export(ctx, m, coplan.Options{Formulation: formulation})
	if err == nil {
		c.p, c.scale = model.Problem(), model.Problem().Scale
	}
	return err
}

const tableLine = "%-8s  %-23s  %-17s  %-17s  %-9s  %s\n"

// run gives each solver the machine to itself, and prints each line when it is known.
func (c *comparison) run(ctx context.Context, stdout io.Writer) error {
	table := bufio.NewWriter(stdout)
	if c.flags.json {
		table.Reset(io.Discard)
	}
	fmt.Fprintf(table, "%v\n\n"+tableLine, c.p.Stats(), "solver", "status", "objective", "bound", "gap", "time")
	var attempts []attempt
	var answers []answerJSON
	for _, solver := range c.solvers {
		if err := table.Flush(); err != nil {
			return err
		}
		a := c.flags.solve(ctx, c.p, solver)
		line := a.answer(c.scale)
		attempts, answers = append(attempts, a), append(answers, line)
		fmt.Fprintf(table, tableLine, line.Solver, line.Status,
			orDash(line.Objective, 10), orDash(line.Bound, 10), orDash(line.Gap, 3), fmt.Sprintf("%.3f s", line.Seconds))
		fmt.Fprint(table, a.correction())
		if ctx.Err() != nil {
			break
		}
	}
	if len(c.missing) > 0 {
		fmt.Fprintf(table, "\nNot installed: %s (see coplan solvers).\n", strings.Join(c.missing, ", "))
	}
	faults := c.disagreements(attempts)
	err := table.Flush()
	if c.flags.json {
		err = cli.WriteJSON(stdout, struct {
			Solvers       []answerJSON `json:"solvers"`
			Disagreements []string     `json:"disagreements"`
		}{answers, faults})
	}
	if err == nil && len(faults) > 0 {
		err = errors.New("the solvers disagree:\n  " + strings.Join(faults, "\n  "))
	} else if err == nil && ctx.Err() != nil {
		err = interrupted(fmt.Sprintf("the comparison ended at solver %d of %d", len(attempts), len(c.solvers)))
	}
	return err
}

// disagreements lists failures, and answers that cannot both be true. Reaching
// a limit contradicts nothing.
func (c *comparison) disagreements(attempts []attempt) []string {
	faults := []string{}
	for _, a := range attempts {
		if a.err != nil {
			faults = append(faults, a.err.Error())
			continue
		}
		for _, b := range attempts {
			if fault := c.refutation(a, b); fault != "" {
				faults = append(faults, fault)
				break
			}
		}
	}
	return faults
}

// refutation says how b contradicts what a claims, if it does.
func (c *comparison) refutation(a, b attempt) string {
	if b.err != nil {
		return ""
	}
	bounded := b.Status != lp.Infeasible && !math.IsInf(b.Bound, 0)
	switch {
	case a.Status == lp.Infeasible && b.HasPoint():
		return fmt.Sprintf("%s says infeasible, but %s has a checked point", a.solver, b.solver)
	case a.Status == lp.Unbounded && (bounded || b.Status == lp.Infeasible),
		a.Status == lp.InfeasibleOrUnbounded && bounded && b.HasPoint():
		return fmt.Sprintf("%s says %v, but %s says %v with the bound %.10g", a.solver, a.Status, b.solver, b.Status, b.Bound/c.scale)
	case b.HasPoint() && direction(c.p)*(a.Bound-b.Objective) > c.slack(a.Point, b.Point):
		return fmt.Sprintf("%s gives the bound %.10g, but %s has a checked point of %.10g", a.solver, a.Bound/c.scale, b.solver, b.Objective/c.scale)
	}
	return ""
}

// slack is how far solvers' tolerances may move the objective at these points.
func (c *comparison) slack(points ...lp.Point) float64 {
	size := math.Abs(c.p.Offset) + c.p.Stats().Costs.Min
	for _, x := range points {
		for j, v := range x {
			size += math.Abs(c.p.Cost[j] * v)
		}
	}
	return 1e-6 * size
}
