// Package contexts works out where each candidate can run, and for whom.
//
// A candidate that is not shareable runs once in each execution context that
// needs it: a query, a shareable candidate or a refresh window. A [Space] holds,
// for each query, the AND-OR [Graph] of all the runs that it could depend on.
//
// To write the MILP, call [Build] and hand the space to package formulation. The
// rest is for algorithms that read a space, or shrink and split it, as the search
// of coplan.Select does.
package contexts
