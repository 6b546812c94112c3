package cbc

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/internal/work"
	"github.com/coplan/coplan/lp/program"
)

func (c *run) read(r *program.Run) error {
	p, opts, res := r.Problem, r.Options, &r.Result
	rates := work.Rates{Start: 16e6, Entry: 750, Step: 13e3, StepEntry: 0.4}
	if p.IsMIP() {
		rates = work.Rates{Start: 16e6, Entry: 50e3, Step: 40e3, StepEntry: 48}
	}
	res.Work = rates.Seconds(p.NumVars()+p.NumRows()+len(p.Value), c.steps)
	text, err := os.ReadFile(r.Path(statusFile))
	if err != nil {
		return errors.New("it wrote no solution") // and exits with 0 all the same
	}
	status, _, _ := strings.Cut(string(text), "\n")
	switch says := func(prefix string) bool { return strings.HasPrefix(status, prefix) }; {
	case c.doubtful && (says("Optimal") || strings.Contains(status, "nfeasible")):
		res.Status = lp.Inexact
	case says("Optimal"):
		res.Status = lp.Optimal
	case says("Infeasible"), says("Integer infeasible"):
		res.Status = lp.Infeasible
		return nil
	case says("Unbounded") && p.IsMIP(): // it has looked only at the relaxation
		res.Status = lp.InfeasibleOrUnbounded
		return nil
	case says("Unbounded"):
		res.Status = lp.Unbounded
		return nil
	case says("Stopped on time"):
		res.Status = lp.TimeLimit
	case says("Stopped"):
		res.Status = lp.OtherLimit
	default:
		return fmt.Errorf("it ended with the status %q", status)
	}
	if err := readValues(r); err != nil || res.Status != lp.Optimal {
		return err
	}
	switch objective := p.Objective(res.Point); {
	case !c.onGap && !strings.Contains(status, "within gap"):
		res.Bound = objective
	case len(opts.Params) == 0:
		res.Bound = max(res.Bound, objective-max(opts.Gap*math.Abs(objective), opts.AbsGap))
	case res.Bound == -lp.Inf: // they may have set another gap
		res.Status = lp.Inexact
	}
	return nil
}

// readValues reads the counts of rows and columns, then the objective, the row
// activities, row duals, column values and reduced costs.
func readValues(r *program.Run) error {
	res := &r.Result
	data, err := os.ReadFile(r.Path(valuesFile))
	if err != nil || len(data) < 16 {
		return errors.New("it wrote no values")
	}
	rows, cols := int(binary.NativeEndian.Uint32(data)), int(binary.NativeEndian.Uint32(data[4:]))
	n := r.Problem.NumVars()
	if len(data) != 16*(1+rows+cols) || cols != n && cols != n+1 { // the constant is one more
		return fmt.Errorf("its %d bytes of values for %d rows and %d columns do not fit the model", len(data), rows, cols)
	}
	values := make([]float64, 2*(rows+cols))
	if _, err := binary.Decode(data[16:], binary.NativeEndian, values); err != nil {
		return err
	}
	res.Point = values[2*rows:][:n:n]
	if !r.Problem.IsMIP() {
		res.Duals, res.ReducedCosts = withFreeRows(r.Problem, values[rows:2*rows]), values[2*rows+cols:][:n]
	}
	return nil
}

// withFreeRows puts back the rows without bounds, which CBC drops on reading.
func withFreeRows(p *lp.Problem, duals []float64) []float64 {
	if len(duals) == p.NumRows() {
		return duals
	}
	all := make([]float64, p.NumRows())
	for i := range all {
		if (p.RowLower[i] != -lp.Inf || p.RowUpper[i] != lp.Inf) && len(duals) > 0 {
			all[i], duals = duals[0], duals[1:]
		}
	}
	return all
}
