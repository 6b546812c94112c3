package plan

import (
	"fmt"

	"github.com/coplan/coplan/memo"
)

// ContextID is a [Context] of an indexed memo, packed to make a cheap map key.
// The zero ContextID is none.
type ContextID int32

// The low bits of a ContextID give its kind, and the rest what it is of.
const (
	ofQuery ContextID = iota + 1
	ofShared
	ofRefresh
	kindBits = 2
)

var kinds = [1 << kindBits]ContextKind{ofQuery: InQuery, ofShared: InShared, ofRefresh: InRefresh}

// QueryContext is the context of the query at a position.
func QueryContext(query int32) ContextID { return ContextID(query<<kindBits) | ofQuery }

// SharedContext is the context of a shareable candidate.
func SharedContext(candidate int32) ContextID { return ContextID(candidate<<kindBits) | ofShared }

// Kind is the context's kind.
func (k ContextID) Kind() ContextKind { return kinds[k&(1<<kindBits-1)] }

// Of is the position of the context's query, shareable candidate, or first view.
func (k ContextID) Of() int32 { return int32(k >> kindBits) }

// Home is the context in which a candidate runs when it is read from context k.
func (k ContextID) Home(ix *memo.Index, candidate int32) ContextID {
	c := &ix.Candidates[candidate]
	switch {
	case c.Shareable():
		return SharedContext(candidate)
	case c.Stateless() && k.Kind() == InShared:
		return ContextID(ix.Candidates[k.Of()].RefreshRun<<kindBits) | ofRefresh
	}
	return k
}

// Context names the context, as a plan file does.
func (k ContextID) Context(ix *memo.Index) Context {
	if k.Kind() == InQuery {
		return Context{InQuery, ix.Queries[k.Of()].ID}
	}
	c := &ix.Candidates[k.Of()]
	window := c.Refresh.Reduced()
	switch {
	case k.Kind() == InShared:
		return Context{InShared, c.ID}
	case window == nil:
		return Context{InRefresh, "unbounded:" + c.ID}
	}
	return Context{InRefresh, fmt.Sprintf("%dms+%dms", window.WidthMS, window.PhaseMS)}
}

// Slot is a group within a context, where all readers read one run.
type Slot struct {
	Context ContextID
	Group   int32
}

// Fills is the slot that a run fills in its own context k. A shareable run has one to
// itself, with the group -1, since it may read its own group.
func (k ContextID) Fills(ix *memo.Index, candidate int32) Slot {
	if k == SharedContext(candidate) {
		return Slot{k, -1}
	}
	return Slot{k, ix.Candidates[candidate].Group}
}
