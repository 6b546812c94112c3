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
	"github.com/coplan/coplan/internal/search"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/memo"
)

// Model is the one exact MILP of a whole memo, for solving elsewhere.
type Model struct {
	job     job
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
	opts.Strategy = Exact
	j, err := newJob(ctx, m, opts)
	if err != nil {
		return nil, err
	}
	space, err := contexts.BuildFor(ctx, j.checker, j.index.AllQueries(), contexts.Options{DropDominated: !opts.KeepDominated, Threads: j.opts.Threads})
	if err != nil {
		return nil, j.explain(ctx, search.Infeasible(err))
	}
	model, err := formulation.Build(ctx, space, formulation.Options{Plain: j.opts.Formulation == Plain, Names: true})
	if err != nil {
		return nil, err
	}
	if err := costterms.Add(ctx, model); err != nil {
		return nil, err
	}
	for _, c := range j.index.Candidates {
		if c.Shareable() || opts.KeepDominated {
			model.Runs(c.ID)
		}
	}
	if err := stamp(model.LP); err != nil {
		return nil, err
	}
	reference, solo, err := search.Reference(ctx, space)
	if err != nil {
		return nil, err
	}
	return &Model{*j, model, scaled(model, reference, opts.KeepDominated), solo}, nil
}

// stamp adds a variable whose name and fixed value come from a hash of the model,
// so that a solution of another model is refused even where all else fits.
func stamp(m *lp.Model) error {
	p, hash := m.Problem(), fnv.New64a()
	for _, numbers := range [][]float64{p.Cost, p.Lower, p.Upper, p.RowLower, p.RowUpper, p.Value} {
		if err := binary.Write(hash, binary.LittleEndian, numbers); err != nil {
			return err
		}
	}
	if err := binary.Write(hash, binary.LittleEndian, p.Index); err != nil {
		return err
	}
	for _, name := range p.VarNames {
		hash.Write(append([]byte(name), 0))
	}
	const values = 9999 // every solver prints that many digits
	value := float64(1 + hash.Sum64()%values)
	m.Continuous(fmt.Sprintf("model[%016x]", hash.Sum64()), value, value)
	return nil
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
	j := m.job
	s := j.describe(checked, m.solo)
	s.Pruned = pruned(m.model.Space.Pruned())
	s.Search = Report{Formulation: j.opts.Formulation, Variables: m.problem.NumVars(), Rows: m.problem.NumRows()}
	return j.finish(ctx, s)
}
