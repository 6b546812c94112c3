// Package lp is a small algebraic layer for linear and mixed-integer programs.
//
// Build a [Model] from variables, expressions and named rows, then hand it to
// [Solve] with any [Solver]:
//
//	m := lp.NewModel("sharing")
//	open := m.Binary("open")
//	read := m.Binaries("read", 3)
//	for _, r := range read {
//		m.Implies("needs_producer", r, open)
//	}
//	m.GE("two_readers", lp.SumOf(read), lp.Const(2))
//	m.Minimize(open.Times(5).Plus(lp.SumOf(read)))
//	res, err := lp.Solve(ctx, m, solver, lp.Options{})
//
// Building never fails. The first mistake (a NaN, a variable of another model,
// crossed bounds) is remembered, and [Model.Err] and [Solve] return it.
//
// Solve scales the objective and the rows, because solvers are silently wrong on
// very small numbers, and checks every point against the model before returning
// it. The built-in solver then tries to refute what the back end claims.
//
// To edit a model and solve it again from the last basis, see [Session].
// [SolveLazy], [SolveLexicographic] and [FindConflict] work on any back end.
//
// The same calls always give the same model, in the same order. A Model is not
// safe for concurrent change, but a finished one may be solved concurrently.
package lp
