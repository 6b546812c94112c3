// Package formulation writes the variables of the selection MILP, and the rows
// that make a plan legal. Package costterms prices them.
//
// docs/formulation.md states the model. Each row there is one function here,
// and has the same name in an exported file.
//
// Rows 1 to 6 say which runs a query depends on. They are exact, but their
// relaxation is nearly worthless, so by default each query also sends a unit of
// flow to its leaves, which implies most of them and is nearly integral. Rows 7
// to 10 read only the dependencies, whichever way they came.
//
// To add a row of one's own, write it over [Model.Runs] into Model.LP.
package formulation
