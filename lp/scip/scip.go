// Package scip solves with the scip program, as package program runs it. That
// is the one that COPLAN_SCIP names, else scip on PATH. It gives no duals.
package scip

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/internal/installed"
	"github.com/coplan/coplan/lp/internal/work"
	"github.com/coplan/coplan/lp/program"
)

// Solver is the SCIP back end.
type Solver struct{ scip installed.Program }

// New returns the back end. It looks for the program at the first use.
func New() *Solver {
	return &Solver{installed.Program{
		Name: "scip", Env: "COPLAN_SCIP", Title: "SCIP", Greeting: greeting, Arg: "--version",
		Advice: "install it with `conda install -c conda-forge scip` or `brew install scip`",
	}}
}

// Name is "scip".
func (*Solver) Name() string { return "scip" }

// Version finds the program and returns its version. The error wraps
// [lp.ErrUnavailable] and says how to install it.
func (s *Solver) Version() (string, error) { return s.scip.Version() }

// Features implements [lp.Describer]. Params are SCIP's parameters, such as "limits/solutions".
func (*Solver) Features() lp.Features {
	return lp.Features{NodeLimit: true, Seed: true, Log: true, Params: true}
}

// Solve implements [lp.Solver]; call it through [lp.Solve].
func (s *Solver) Solve(ctx context.Context, p *lp.Problem, opts lp.Options) (*lp.Result, error) {
	if _, err := s.Version(); err != nil {
		return nil, err
	}
	return program.New(program.Spec{Name: s.Name(), Command: s.scip.Path, Args: arguments, Line: line, Read: read}).Solve(ctx, p, opts)
}

var (
	greeting = regexp.MustCompile(`SCIP version (\S+)`)
	// word matches a parameter's name or value that cannot end its line of the settings file.
	word = regexp.MustCompile(`^[\w/.+-]+$`)
	// badParam matches SCIP's complaints about that file. After some it goes on regardless.
	badParam = regexp.MustCompile(`(?:^WARNING: |^\[paramset.*ERROR: )(.*parameter <.*)`)
	// tableLine has the nodes and the iterations first, and the bound and the objective before the gap.
	tableLine = regexp.MustCompile(`s\| *(\d+) \| *\d+ \| *(\d+)([ k])\|.*\| *(\S+e[-+]\d+) +\| *(\S+) +\| *(?:\S+%|Inf|Large)`)

	statuses = map[string]lp.Status{
		"optimal solution found": lp.Optimal, "gap limit reached": lp.Optimal, "infeasible": lp.Infeasible,
		"unbounded": lp.Unbounded, "infeasible or unbounded": lp.InfeasibleOrUnbounded, "time limit reached": lp.TimeLimit,
	}
	rates = work.Rates{Start: 35e6, Entry: 10e3, Step: 180e3, StepEntry: 8}
)

func arguments(r *program.Run) ([]string, error) {
	opts := r.Options
	var settings, start bytes.Buffer
	fmt.Fprintf(&settings, "limits/gap = %v\nlimits/absgap = %v\nrandomization/randomseedshift = %d\n", opts.Gap, opts.AbsGap, opts.Seed)
	fmt.Fprintln(&settings, "numerics/dualfeastol = 1e-6") // beside costs near 1e6, rounding alone fails its default
	if r.Seconds > 0 {
		fmt.Fprintln(&settings, "limits/time =", r.Seconds)
	}
	if opts.NodeLimit > 0 {
		fmt.Fprintln(&settings, "limits/totalnodes =", opts.NodeLimit)
	}
	if opts.NoPresolve {
		fmt.Fprintln(&settings, "presolving/maxrounds = 0")
	}
	for _, name := range slices.Sorted(maps.Keys(opts.Params)) {
		switch value := opts.Params[name]; {
		case !word.MatchString(name) || !word.MatchString(value):
			return nil, fmt.Errorf("%w %q: it must be a word, and its value %q a word or a number", lp.ErrBadParam, name, value)
		case name == "numerics/infinity" || strings.HasPrefix(name, "reading/"):
			return nil, fmt.Errorf("%w %q: it would change the problem", lp.ErrBadParam, name)
		default:
			fmt.Fprintln(&settings, name, "=", value)
		}
	}
	commands := "read " + program.ModelFile
	if opts.Start != nil {
		commands += " read start.sol"
		for j, name := range r.Names {
			fmt.Fprintln(&start, name, opts.Start[j])
		}
		fmt.Fprintln(&start, "objective_constant 1") // SCIP passes over it if the file has none
	}
	return []string{"-s", "scip.set", "-c", commands + " optimize write solution best.sol quit"},
		errors.Join(os.WriteFile(r.Path("scip.set"), settings.Bytes(), 0o600), os.WriteFile(r.Path("start.sol"), start.Bytes(), 0o600))
}

func line(r *program.Run, line string) error {
	number := func(text string, none float64) float64 {
		if x, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil && math.Abs(x) < 1e20 {
			return x
		}
		return none
	}
	p, res := r.Problem, &r.Result
	steps := 0.0
	if match := badParam.FindStringSubmatch(line); match != nil {
		return fmt.Errorf("%w: %s", lp.ErrBadParam, match[1])
	} else if match := tableLine.FindStringSubmatch(line); match != nil {
		steps = number(match[1], 0) + number(match[2]+strings.Replace(match[3], "k", "000", 1), 0)
		bound := number(match[4], -lp.Inf)
		res.Bound, res.Objective = bound-1e-6*math.Abs(bound), number(match[5], lp.Inf) // rounded to seven digits
	} else if label, value, _ := strings.Cut(line, ":"); strings.TrimSpace(label) == "Dual Bound" {
		res.Bound = number(value, -lp.Inf)
	}
	res.Work = max(res.Work, rates.Seconds(p.NumVars()+p.NumRows()+len(p.Value), int64(steps)))
	return nil
}

func read(r *program.Run) error {
	data, err := os.ReadFile(r.Path("best.sol"))
	first, values, _ := strings.Cut(string(data), "\n")
	status, ok := strings.CutPrefix(strings.TrimSpace(first), "solution status: ")
	if err != nil || !ok {
		return errors.New("it wrote no solution")
	}
	if r.Result.Status, ok = statuses[status]; !ok {
		r.Result.Status = lp.OtherLimit
	}
	if r.Result.Status == lp.Unbounded || !strings.HasPrefix(values, "objective value:") {
		return nil
	}
	return r.ReadPoint(values)
}
