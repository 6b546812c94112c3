// Package coplan selects the best plan for many recurring queries at once.
//
// Its input is a [memo.Memo]: every way to compute every query. Say that an alert
// runs every second and a panel every two, and that both want some totals. Each
// can scan raw data for 100, or read a view that costs 120 a second to keep up.
// Neither would keep the view alone, yet together they pay 150 without it.
//
//	m, err := memo.ReadFile("workload.json")
//	...
//	ctx, cancel := context.WithTimeout(ctx, time.Minute)
//	defer cancel()
//	s, err := coplan.Select(ctx, m, coplan.Options{})
//	...
//	fmt.Println(s.Status, s.Cost, s.Gap())
//
// # What Select does
//
//  1. Package check validates and indexes the memo, and poses the problem: which
//     plans are legal, and what is minimized.
//  2. Package contexts lists the runs that each query could depend on. There are
//     three: a scan in each query's own context, and the view, which is a context
//     itself and so can be shared. Runs that no best plan needs are dropped.
//  3. The search splits the queries into parts that share nothing. The view ties
//     these two into one. It finds the part a first plan, one query at a time.
//  4. It bounds the part from below, by Lagrangian relaxation: the view's cost is
//     split between the queries, and each takes what is then cheapest for it. At 80
//     and 40 both take the view, so no plan costs less than 120. The same
//     multipliers guide it to better plans, and rule out choices that are too dear.
//  5. A plan at the bound is proven, as the view is here. Otherwise the workers of
//     package search take turns on what is left. One makes it a MILP: package
//     formulation writes its rows, package costterms its objective, an lp.Solver
//     solves it, and package decode reads the plan back.
//  6. The parts' plans are joined, and package check holds the whole to every rule
//     and costs it again from the memo.
//
// The [Selection] is that plan, a DAG of runs, with a lower bound that holds for
// every legal plan. At the deadline it is the best plan so far, and the gap is a
// true one.
//
// # Other ways in
//
// [Export] stops at the MILP of the whole memo, for solving elsewhere, and
// [Model.Decode] takes a solution back. [Check] validates and costs a plan from any
// source. [Tradeoff] selects a plan at each amount of a resource.
//
// A rule of your own about which candidates run is a [memo.Constraint]. For rows with
// variables of their own, call the packages of steps 2 and 5 yourself, between [Start]
// and [Solved], as examples/ownrow does. docs/architecture.md has the package map and a glossary.
package coplan
