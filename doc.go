// Package coplan selects the cheapest plan for many recurring queries at once.
//
// Its input is a [memo.Memo]: every way to compute every query. Say that q1 and
// q2 each want a quantile. Each can scan raw samples, or merge panes of a sketch
// that is kept up to date as data arrives. The sketch costs more than either
// scan but less than both, so neither query would choose it alone. [Select]
// weighs all such choices together:
//
//	m, err := memo.ReadFile("workload.json")
//	...
//	ctx, cancel := context.WithTimeout(ctx, time.Minute)
//	defer cancel()
//	s, err := coplan.Select(ctx, m, coplan.Options{})
//	...
//	fmt.Println(s.Status, s.Cost, s.Gap())
//
// The result is a DAG of runs that meets every latency, accuracy and reader
// constraint, with its exact cost and a lower bound that holds for every legal
// plan. At the deadline it is the best plan so far, and the gap is a true one.
//
// Data moves one way through the packages:
//
//	memo → contexts → formulation + costterms → lp → decode → plan
//
// [Export] stops at the MILP, for solving elsewhere, and [Model.Decode] takes the
// solution back. [Check] validates and costs a plan from any source.
package coplan
