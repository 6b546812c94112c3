package cbc

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/coplan/coplan/lp"
)

func (r *run) result(ctx context.Context) (*lp.Result, error) {
	text, err := os.ReadFile(filepath.Join(r.dir, statusFile))
	if err != nil {
		return nil, errors.New("it wrote no solution") // and exits with 0 all the same
	}
	status, _, _ := strings.Cut(string(text), "\n")
	res := &lp.Result{Bound: r.log.bound}
	switch says := func(prefix string) bool { return strings.HasPrefix(status, prefix) }; {
	case r.cut:
		// Cut short, CBC may take an unfinished LP for an infeasible one and
		// claim a proof, so its status counts for nothing.
		res.Status = lp.StopStatus(ctx)
	case says("Optimal"):
		res.Status = lp.Optimal
	case says("Infeasible"), says("Integer infeasible"):
		return &lp.Result{Status: lp.Infeasible, Bound: lp.Inf}, nil
	case says("Unbounded") && r.p.IsMIP(): // it has looked only at the relaxation
		return &lp.Result{Status: lp.InfeasibleOrUnbounded, Bound: -lp.Inf}, nil
	case says("Unbounded"):
		return &lp.Result{Status: lp.Unbounded, Bound: -lp.Inf}, nil
	case says("Stopped on time"):
		res.Status = lp.TimeLimit
	case says("Stopped"):
		res.Status = lp.OtherLimit
	default:
		return nil, fmt.Errorf("it ended with the status %q", status)
	}
	if err := r.readValues(res); err != nil {
		return nil, err
	}
	res.Objective = r.p.Objective(res.Point)
	onGap := r.log.onGap || strings.Contains(status, "within gap")
	switch {
	case res.Status != lp.Optimal:
		res.Duals, res.ReducedCosts = nil, nil
		if r.p.Check(res.Point) != nil { // without an incumbent it writes the relaxation
			res.Point = nil
		}
	case onGap && len(r.opts.Params) > 0: // they may have set another gap
	case onGap:
		res.Bound = max(res.Bound, res.Objective-max(r.opts.Gap*math.Abs(res.Objective), r.opts.AbsGap))
	default:
		res.Bound = res.Objective
	}
	if res.HasPoint() {
		res.Bound = min(res.Bound, res.Objective)
	}
	return res, nil
}

// readValues reads the counts of rows and columns, then the objective, the row
// activities, row duals, column values and reduced costs.
func (r *run) readValues(res *lp.Result) error {
	data, err := os.ReadFile(filepath.Join(r.dir, valuesFile))
	if err != nil || len(data) < 16 {
		return errors.New("it wrote no values")
	}
	rows, cols := int(binary.NativeEndian.Uint32(data)), int(binary.NativeEndian.Uint32(data[4:]))
	n := r.p.NumVars()
	if len(data) != 16*(1+rows+cols) || cols != n && cols != n+1 { // the constant is one more
		return fmt.Errorf("its %d bytes of values for %d rows and %d columns do not fit the model", len(data), rows, cols)
	}
	values := make([]float64, 2*(rows+cols))
	if _, err := binary.Decode(data[16:], binary.NativeEndian, values); err != nil {
		return err
	}
	res.Point = values[2*rows:][:n:n]
	if !r.p.IsMIP() {
		res.Duals, res.ReducedCosts = withFreeRows(r.p, values[rows:2*rows]), values[2*rows+cols:][:n]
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
