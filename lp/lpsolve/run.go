package lpsolve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/coplan/coplan/internal/dynlib"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/internal/work"
)

// run is one solve.
type run struct {
	c    *capi
	h    instance
	ctx  context.Context
	p    *lp.Problem
	opts lp.Options
	// stop is why the run was aborted, or Unknown.
	stop lp.Status
}

var (
	runs        dynlib.Handles[run]
	callback    = sync.OnceValue(func() uintptr { return dynlib.Callback(shouldAbort) })
	logCallback = sync.OnceValue(func() uintptr { return dynlib.Callback(writeLog) })

	rates = work.Rates{Start: 60e3, Entry: 450, Step: 3e3, StepEntry: 9}

	errRefused = errors.New("the model was refused")
)

// endlessDive is a depth that shows lp_solve to be stepping through a wide integer variable, one value at a time.
const endlessDive = 500

// shouldAbort is called at every simplex iteration.
func shouldAbort(_ instance, id uintptr) uintptr {
	switch r := runs.Get(id); {
	case r.ctx.Err() != nil:
		r.stop = lp.StopStatus(r.ctx)
	case r.opts.NodeLimit > 0 && r.c.Nodes(r.h) >= int64(r.opts.NodeLimit):
		r.stop = lp.OtherLimit
	case int(r.c.Depth(r.h)) > endlessDive+2*r.p.NumVars():
		r.stop = lp.Inexact
	default:
		return 0
	}
	return 1
}

func writeLog(_ instance, id uintptr, text *byte) uintptr {
	if r := runs.Get(id); r != nil {
		fmt.Fprint(r.opts.Log, dynlib.String(text))
	}
	return 0
}

func (r *run) solve() (*lp.Result, error) {
	c := r.c
	if r.h = c.Create(0, int32(r.p.NumVars())); r.h == 0 {
		return nil, errRefused
	}
	defer c.Destroy(r.h)
	r.configure()
	if err := r.setParams(); err != nil {
		return nil, err
	}
	if !r.loadRows() || !r.loadColumns() {
		return nil, errRefused
	}
	id := runs.Add(r)
	defer runs.Remove(id)
	if r.ctx.Done() != nil || r.p.IsMIP() {
		c.PutAbort(r.h, callback(), id)
	}
	if r.opts.Log != nil {
		c.PutLog(r.h, logCallback(), id)
		c.SetVerbose(r.h, detailedLog)
	}
	res, err := r.result(c.Solve(r.h))
	if err == nil {
		res.Work = rates.Seconds(r.p.NumVars()+r.p.NumRows()+len(r.p.Value), c.Iterations(r.h)+c.Nodes(r.h))
	}
	return res, err
}

func (r *run) configure() {
	c, h := r.c, r.h
	c.SetVerbose(h, 0)
	c.SetOutputFile(h, "")
	if !r.p.IsMIP() {
		c.SetPresolve(h, wantDuals, 0)
		return
	}
	c.SetDepthLimit(h, 0) // past a limit it drops nodes and still says optimal
	if start := r.opts.Start; start != nil {
		// It takes no point, only a value to beat. The margin lets it find that point again.
		value := r.p.Objective(start) - r.p.Offset
		c.SetCutoff(h, value+1e-3*math.Abs(value)+1)
	}
	c.SetBranching(h, c.Branching(h)&^reducedCostFixing) // it cuts off optima
	c.SetEpsInt(h, 1e-11)                                // relative: by default 987654321.5 is whole
	// It reports no bound, so it must search to the end whatever gap is asked for.
	c.SetGap(h, false, 1e-11)
	c.SetGap(h, true, 1e-11)
}

func (r *run) loadRows() bool {
	c, h, p := r.c, r.h, r.p
	// lp_solve may reorder and scale the arrays that it is given.
	cols, values := make([]int32, p.NumVars()), slices.Clone(p.Cost)
	for j := range cols {
		cols[j] = int32(j + 1)
	}
	c.SetRowMode(h, true)
	ok := c.SetObjective(h, int32(len(cols)), values, cols)
	for i := 0; ok && i < p.NumRows(); i++ {
		index, value := p.Row(i)
		for k, j := range index {
			cols[k], values[k] = j+1, value[k]
		}
		kind, rhs := int32(atLeast), p.RowLower[i]
		switch rhs {
		case p.RowUpper[i]:
			kind = exactly
		case -lp.Inf:
			kind, rhs = atMost, p.RowUpper[i]
		}
		ok = c.AddRow(h, int32(len(index)), values, cols, kind, clamp(rhs))
	}
	c.SetRowMode(h, false)
	for i := 0; ok && i < p.NumRows(); i++ {
		if width := p.RowUpper[i] - p.RowLower[i]; width > 0 && width < lp.Inf {
			ok = c.SetRange(h, int32(i+1), width)
		}
	}
	return ok
}

func (r *run) loadColumns() bool {
	for j, integer := range r.p.Integer {
		col := int32(j + 1)
		if !r.c.SetBounds(r.h, col, clamp(r.p.Lower[j]), clamp(r.p.Upper[j])) || integer && !r.c.SetInteger(r.h, col, true) {
			return false
		}
	}
	return true
}

func clamp(x float64) float64 { return max(-infinity, min(x, infinity)) }

func (r *run) result(status int32) (*lp.Result, error) {
	res := &lp.Result{Bound: -lp.Inf}
	if status == optimal || status == suboptimal {
		res.Point = make(lp.Point, r.p.NumVars())
		r.c.GetVariables(r.h, res.Point)
		res.Objective = r.p.Objective(res.Point)
	}
	switch {
	case r.stop != lp.Unknown || status == suboptimal:
		res.Status = cmp.Or(r.stop, lp.OtherLimit)
		if r.p.Check(res.Point) != nil {
			res.Point = nil
		}
	case status == infeasible:
		res.Status, res.Bound = lp.Infeasible, lp.Inf
	case status == unbounded && r.p.IsMIP(): // it has looked only at the relaxation
		res.Status = lp.InfeasibleOrUnbounded
	case status == unbounded, slices.ContainsFunc(res.Point, func(x float64) bool { return math.Abs(x) >= infinity }):
		res.Status, res.Point = lp.Unbounded, nil // a variable in no row goes to 1e30, as "optimal"
	case status == optimal && r.p.Check(res.Point) != nil:
		res.Status, res.Point = lp.Inexact, nil
	case status == optimal:
		res.Status, res.Bound = lp.Optimal, res.Objective
		r.readDuals(res)
	case status == noMemory:
		res.Status = lp.OtherLimit
	default:
		return nil, fmt.Errorf("the run failed: %s", r.c.StatusText(r.h, status))
	}
	return res, nil
}

func (r *run) readDuals(res *lp.Result) {
	p := r.p
	all := make([]float64, 1+p.NumRows()+p.NumVars())
	if p.IsMIP() || !r.c.GetDuals(r.h, all) {
		return
	}
	res.Duals, res.ReducedCosts = all[1:1+p.NumRows()], slices.Clone(p.Cost)
	for i, y := range res.Duals {
		index, value := p.Row(i)
		for k, j := range index {
			res.ReducedCosts[j] -= y * value[k]
		}
	}
}
