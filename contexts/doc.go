// Package contexts works out where each candidate can run, and for whom.
//
// A candidate that is not shareable runs once in each execution context that
// needs it: a query, a shareable candidate or a refresh window. A [Space] holds,
// for each query, the AND-OR [Graph] of all the runs that it could depend on.
// The MILP, the bound and the heuristics all work on a Space, and the search
// proceeds by shrinking and splitting it.
//
// This is a stage of coplan.Select. Its inputs are internal types, so it cannot
// be called from outside the module, and its names are not part of the API.
package contexts
