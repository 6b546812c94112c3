package coplan

import (
	"context"
	"encoding/binary"
	"fmt"
	"hash/fnv"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/costterms"
	"github.com/coplan/coplan/decode"
	"github.com/coplan/coplan/formulation"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/report"
	"github.com/coplan/coplan/search"
)

// Model is the one exact MILP of a whole memo, for solving elsewhere.
type Model struct {
	call    call
	model   *formulation.Model
	problem *lp.Problem
	solo    map[int32]float64
}

// Export builds the memo's MILP. Within one release, the same memo and options
// give the same model, byte for byte, so a solution can be decoded by a later Export.
//
// Each shareable candidate c has a variable x[c] that is 1 exactly when it runs.
// Before adding rows to the model, see Options.KeepDominated. Under cost model 3
// the model minimizes the memo's objective, and leaves ties to the solver.
func Export(ctx context.Context, m *memo.Memo, opts Options) (*Model, error) {
	c, err := newCall(ctx, m, opts)
	if err != nil {
		return nil, err
	}
	space, err := contexts.BuildFor(ctx, c.Checker, c.Checker.Index.AllQueries(), contexts.Options{DropDominated: !opts.KeepDominated, Threads: c.Options.Threads})
	if err != nil {
		return nil, c.Explain(ctx, search.Infeasible(err))
	}
	model, err := formulation.Build(ctx, space, formulation.Options{Plain: opts.Formulation == Plain, Names: true})
	if err != nil {
		return nil, err
	}
	if err := costterms.Add(ctx, model); err != nil {
		return nil, err
	}
	model.NameRuns(opts.KeepDominated)
	stamp(model.LP)
	reference, solo, err := search.Reference(ctx, space)
	if err != nil {
		return nil, err
	}
	return &Model{*c, model, scaled(model, reference, opts.KeepDominated), solo}, nil
}

// stamp adds a variable whose name and fixed value come from a hash of the model,
// so that a solution of another model is refused even where all else fits.
func stamp(m *lp.Model) {
	p, hash := m.Problem(), fnv.New64a()
	for _, numbers := range [][]float64{p.Cost, p.Lower, p.Upper, p.RowLower, p.RowUpper, p.Value} {
		_ = binary.Write(hash, binary.LittleEndian, numbers) // a hash takes every write
	}
	_ = binary.Write(hash, binary.LittleEndian, p.Index)
	for _, name := range p.VarNames {
		hash.Write(append([]byte(name), 0))
	}
	const values = 9999 // every solver prints that many digits
	value := float64(1 + hash.Sum64()%values)
	m.Continuous(fmt.Sprintf("model[%016x]", hash.Sum64()), value, value)
}

// scaled sets the scale by what the reference plan costs, if there is one. That
// also rules out what alone costs more, unless every plan is to stay.
func scaled(m *formulation.Model, reference *check.Plan, keepAll bool) *lp.Problem {
	p := m.LP.Problem()
	if reference == nil || keepAll {
		return p.Scaled(nil)
	}
	start := decode.Start(m, reference.Graph)
	if p.Check(start) != nil {
		start = nil
	}
	return p.Scaled(start)
}

// Problem is the model with its objective scaled, ready for mpsfile.Write or
// mpsfile.WriteLP. Its optimum divided by its Scale is the cheapest plan's cost.
func (m *Model) Problem() *lp.Problem { return m.problem }

// Decode turns a solution of Problem, such as one from mpsfile.ReadSolution,
// into a checked plan. A point proves nothing, so the result is Feasible, with
// no bound. One that is not a legal plan gives [ErrIllegalPlan].
func (m *Model) Decode(ctx context.Context, x lp.Point) (*Selection, error) {
	checked, err := decode.Plan(m.model, x)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrIllegalPlan, err)
	}
	s := m.call.Describe(checked, m.solo)
	s.Pruned = report.PrunedOf(m.model.Space.Pruned())
	s.Search.Formulation, s.Search.Variables, s.Search.Rows = m.call.Options.Formulation, m.problem.NumVars(), m.problem.NumRows()
	return m.call.finish(ctx, s)
}
