// Package plan is coplan's output: a DAG of runs of a memo's candidates.
//
// docs/formats.md says which plans are legal. coplan.Select finds the cheapest,
// and coplan.Check validates and costs any other.
package plan

import "github.com/coplan/coplan/memo"

// Format is the value of a plan file's "format" key.
const Format = "coplan-plan/1"

// Plan is a DAG of runs. A plan file unmarshals into it.
type Plan struct {
	// Nodes are listed producers first.
	Nodes []Node `json:"nodes"`
	// Outputs gives the node that serves each output, by the output's id.
	Outputs map[string]int `json:"outputs"`
}

// Node is one run of a candidate. A candidate that is not shareable runs once
// in each context that needs it, so it may have several nodes.
type Node struct {
	// ID is the node's position in the plan.
	ID        int    `json:"id"`
	Candidate string `json:"candidate"`
	// Inputs are nodes, in the order of the candidate's inputs.
	Inputs []int `json:"inputs"`
}

// ContextKind says what kind of region a node runs in.
type ContextKind string

// The kinds of context.
const (
	// InQuery is one evaluation of a query.
	InQuery ContextKind = "query"
	// InShared is one execution of a shareable candidate.
	InShared ContextKind = "shared"
	// InRefresh is the ingestion run of one refresh window.
	InRefresh ContextKind = "refresh"
)

// Context is a region in which every node runs once per execution. Contexts
// compare with ==.
type Context struct {
	Kind ContextKind `json:"kind"`
	// ID is that of the query or of the shareable candidate. For a refresh
	// window it is like "10000ms+0ms", or "unbounded:" and the view's candidate.
	ID string `json:"id"`
}

// RefreshGroup is the ingestion-time views that a runtime builds in one run.
// A plan's cost assumes that it does.
type RefreshGroup struct {
	// Window is nil for an unbounded view, which is alone in its group.
	Window *memo.Refresh `json:"refresh_window,omitempty"`
	// Views are nodes, producers first.
	Views []int `json:"views"`
}
