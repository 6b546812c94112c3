// Package formulation writes the variables of the selection MILP and the rows
// that make a plan legal. Package costterms prices them.
//
// docs/formulation.md states the model. Each row there is one function here,
// and has the same name in an exported file.
//
// There are two ways to say which runs a query depends on. The plain one has
// rows 1 to 6 over a binary per context and candidate; it is exact, but its
// relaxation is nearly worthless. The flow one sends a unit of flow from each
// query to its leaves, which implies those rows and is nearly integral. Rows 7
// to 10 are written once, over either.
//
// This is a stage of coplan.Select. Its inputs are internal types, so it cannot
// be called from outside the module, and its names are not part of the API.
package formulation
