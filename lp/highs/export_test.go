package highs

import (
	"context"
	"errors"

	"github.com/coplan/coplan/internal/dynlib"
	"github.com/coplan/coplan/lp"
)

// Raw is a HiGHS instance without the back end around it, to measure against.
type Raw struct {
	c           *capi
	h           instance
	read, write func(h instance, path string) int32
}

func NewRaw() (*Raw, error) {
	return dynlib.Load(search, func(lib *dynlib.Library) (*Raw, error) {
		raw := new(Raw)
		dynlib.Bind(lib, &raw.read, "Highs_readModel")
		dynlib.Bind(lib, &raw.write, "Highs_writeModel")
		var err error
		if raw.c, err = bind(lib); err != nil {
			return nil, err
		}
		raw.h = raw.c.Create()
		raw.c.SetBool(raw.h, "output_flag", 0)
		return raw, nil
	})
}

func (r *Raw) Close() { r.c.Destroy(r.h) }

func failed(statuses ...int32) error {
	for _, status := range statuses {
		if status == callError {
			return errors.New("HiGHS failed")
		}
	}
	return nil
}

func (r *Raw) Read(path string) error  { return failed(r.read(r.h, path)) }
func (r *Raw) Write(path string) error { return failed(r.write(r.h, path)) }

// Run solves as the highs program would, but to our gap and on one thread.
func (r *Raw) Run() error {
	return failed(r.c.SetInt(r.h, "threads", 1), r.c.SetDouble(r.h, "mip_rel_gap", lp.DefaultGap), r.c.Run(r.h))
}

// Pass hands over the arrays of p, but for its names and Integer.
func (r *Raw) Pass(p *lp.Problem, integrality []int32) error {
	return errors.Join(r.PassLinear(p), failed(r.c.SetIntegrality(r.h, 0, int32(p.NumVars()-1), integrality)))
}

// PassLinear hands over the relaxation of p.
func (r *Raw) PassLinear(p *lp.Problem) error {
	return failed(r.c.PassLP(r.h, int32(p.NumVars()), int32(p.NumRows()), int32(len(p.Value)), rowWise, minimize, 0,
		p.Cost, p.Lower, p.Upper, p.RowLower, p.RowUpper, p.RowStart, p.Index, p.Value))
}

// RunAndAdd solves, reads the duals, and adds a column of cost 1.
func (r *Raw) RunAndAdd(duals []float64, rows []int32, values []float64) error {
	return failed(r.c.Run(r.h), r.c.GetSolution(r.h, nil, nil, nil, duals),
		r.c.AddCols(r.h, 1, []float64{1}, []float64{0}, []float64{lp.Inf}, int32(len(rows)), []int32{0}, rows, values))
}

func (*Raw) Name() string { return "hand-over" }

// Solve does all that the back end does before HiGHS starts to solve.
func (r *Raw) Solve(ctx context.Context, p *lp.Problem, opts lp.Options) (*lp.Result, error) {
	return &lp.Result{Bound: -lp.Inf}, newRun(ctx, r.c, p, opts).load(r.h)
}

// Deafen makes HiGHS hang after its run until release is closed, as it does in
// a long presolve or root LP. It closes hanging first, and freed at the end.
func (s *Solver) Deafen(hanging chan<- struct{}, release <-chan struct{}, freed chan<- struct{}) error {
	c, err := s.load()
	if err != nil {
		return err
	}
	run, destroy := c.Run, c.Destroy
	c.Run = func(h instance) int32 {
		status := run(h)
		close(hanging)
		<-release
		return status
	}
	c.Destroy = func(h instance) {
		destroy(h)
		close(freed)
	}
	return nil
}
