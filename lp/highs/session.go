package highs

import (
	"context"
	"slices"
	"sync"

	"github.com/coplan/coplan/lp"
)

// Open implements [lp.Opener]; call it through [lp.Open].
func (s *Solver) Open() lp.Instance { return &resolver{solver: s} }

// resolver solves linear programs on one HiGHS instance for as long as it can.
type resolver struct {
	solver  *Solver
	session *session
}

func (r *resolver) Solve(ctx context.Context, p *lp.Problem, opts lp.Options) (*lp.Result, error) {
	c, err := r.solver.load()
	if err != nil || p.IsMIP() {
		return r.solver.Solve(ctx, p, opts)
	}
	if r.session == nil {
		r.session = &session{c: c, h: c.Create()}
	}
	c.ResetOptions(r.session.h)
	run := newRun(ctx, c, p, opts)
	run.session = r.session
	r.session.busy.Add(1)
	res, err := run.wait()
	if err != nil || !run.finished {
		r.Close()
	}
	if err == nil && (!res.HasPoint() && res.Status != lp.Inexact || p.Check(res.Point) == nil) {
		return res, nil
	}
	return r.solver.Solve(ctx, p, opts) // an old basis can magnify rounding errors
}

func (r *resolver) Close() {
	if r.session != nil {
		go r.session.free()
		r.session = nil
	}
}

// session is a HiGHS instance, and a copy of the linear program that it holds.
type session struct {
	c    *capi
	h    instance
	held lp.Problem
	// busy counts the runs that use h, of which one may have been left behind.
	busy sync.WaitGroup
}

func (s *session) free() {
	s.busy.Wait()
	s.c.Destroy(s.h)
}

// load makes the instance hold the problem of r: in place if it can, so that the basis stays.
func (s *session) load(r *run) error {
	if !extends(r.p, &s.held) || !s.update(r.p) {
		if err := r.loadWhole(s.h); err != nil {
			return err
		}
	}
	s.remember(r.p)
	return nil
}

// extends reports whether the matrix of p is that of old with rows and variables added.
func extends(p, old *lp.Problem) bool {
	if old.NumVars() == 0 || p.NumVars() < old.NumVars() || p.NumRows() < old.NumRows() {
		return false
	}
	isOld := func(j int32) bool { return int(j) < old.NumVars() }
	for i := range old.NumRows() {
		index, value := p.Row(i)
		oldIndex, oldValue := old.Row(i)
		n := len(oldIndex)
		if len(index) < n || !slices.Equal(index[:n], oldIndex) || !slices.Equal(value[:n], oldValue) ||
			slices.ContainsFunc(index[n:], isOld) {
			return false
		}
	}
	return true
}

// update passes on what p changes and adds, and reports whether HiGHS took it
// all without a warning.
func (s *session) update(p *lp.Problem) bool {
	c, h, old := s.c, s.h, &s.held
	cols, rows := old.NumVars(), old.NumRows()
	var status int32 // 0 while all is well
	if p.Offset != old.Offset {
		status |= c.SetOffset(h, p.Offset)
	}
	if !slices.Equal(p.Cost[:cols], old.Cost) {
		status |= c.SetCosts(h, 0, int32(cols-1), p.Cost)
	}
	if !slices.Equal(p.Lower[:cols], old.Lower) || !slices.Equal(p.Upper[:cols], old.Upper) {
		status |= c.SetColBounds(h, 0, int32(cols-1), p.Lower, p.Upper)
	}
	for i := range rows {
		if p.RowLower[i] != old.RowLower[i] || p.RowUpper[i] != old.RowUpper[i] {
			status |= c.SetRowBounds(h, int32(i), p.RowLower[i], p.RowUpper[i])
		}
	}
	if p.NumVars() > cols {
		status |= s.addColumns(p)
	}
	if p.NumRows() > rows {
		status |= s.addRows(p)
	}
	return status == 0
}

// addColumns adds the new variables of p, with their entries in the old rows.
func (s *session) addColumns(p *lp.Problem) int32 {
	first := s.held.NumVars()
	rows := make([][]int32, p.NumVars()-first)
	values := make([][]float64, len(rows))
	for i := range s.held.NumRows() {
		index, value := p.Row(i)
		known, _ := s.held.Row(i)
		for k := len(known); k < len(index); k++ {
			j := int(index[k]) - first
			rows[j] = append(rows[j], int32(i))
			values[j] = append(values[j], value[k])
		}
	}
	start := make([]int32, len(rows)+1)
	for j, column := range rows {
		start[j+1] = start[j] + int32(len(column))
	}
	return s.c.AddCols(s.h, int32(len(rows)), p.Cost[first:], p.Lower[first:], p.Upper[first:],
		start[len(rows)], start, slices.Concat(rows...), slices.Concat(values...))
}

func (s *session) addRows(p *lp.Problem) int32 {
	first := s.held.NumRows()
	from := p.RowStart[first]
	start := slices.Clone(p.RowStart[first:])
	for i := range start {
		start[i] -= from
	}
	count := len(start) - 1
	return s.c.AddRows(s.h, int32(count), p.RowLower[first:], p.RowUpper[first:],
		start[count], start, p.Index[from:], p.Value[from:])
}

func (s *session) remember(p *lp.Problem) {
	held := &s.held
	held.Offset = p.Offset
	held.Cost = append(held.Cost[:0], p.Cost...)
	held.Lower = append(held.Lower[:0], p.Lower...)
	held.Upper = append(held.Upper[:0], p.Upper...)
	held.RowLower = append(held.RowLower[:0], p.RowLower...)
	held.RowUpper = append(held.RowUpper[:0], p.RowUpper...)
	held.RowStart = append(held.RowStart[:0], p.RowStart...)
	held.Index = append(held.Index[:0], p.Index...)
	held.Value = append(held.Value[:0], p.Value...)
}
