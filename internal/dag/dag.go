// Package dag is a plan in numbers, and rules 1 to 4 of docs/formats.md.
//
// It shares nothing with the MILP or the search, so that it can check them.
package dag

import (
	"fmt"

	"github.com/coplan/coplan/internal/index"
	"github.com/coplan/coplan/memo"
)

// Graph is a DAG of runs that serves some of a memo's queries.
type Graph struct {
	Memo *index.Memo
	// Nodes are listed producers first.
	Nodes []Node
	Roots []Root
}

// Root is a query and the node that serves each of its outputs.
type Root struct {
	Query   int32
	Outputs []int32
}

// Node is one run of a candidate. Link fills in all but the first two fields.
type Node struct {
	Cand   int32
	Inputs []int32

	Context Context
	// Queries are those that depend on the node, in the order of Roots.
	Queries []int32
	// Window is the union of the readers' windows, for a scan or a pane chain.
	Window memo.Window
}

// Kind is the kind of an execution context.
type Kind uint8

// The kinds of context; the zero Kind is none.
const (
	InQuery Kind = iota + 1
	InShared
	InPipeline
)

// Context is a region in which every node runs once per execution: a kind and
// an id, packed to make a cheap map key.
type Context int32

// Of returns the context of a query, a shareable candidate or a refresh
// window's Pipeline number.
func (k Kind) Of(id int32) Context { return Context(id<<2) | Context(k) }

// Kind is the context's kind.
func (k Context) Kind() Kind { return Kind(k & 3) }

// ID is what the context is of.
func (k Context) ID() int32 { return int32(k >> 2) }

// Slot is a group within a context, where all readers read one node.
type Slot struct {
	Context Context
	Group   int32
}

// Home is the context in which cand runs when a node in context k reads it.
func (k Context) Home(m *index.Memo, cand int32) Context {
	switch c := &m.Cands[cand]; {
	case c.Shareable():
		return InShared.Of(cand)
	case c.Stateless() && k.Kind() == InShared:
		return InPipeline.Of(m.Cands[k.ID()].Pipeline)
	}
	return k
}

// Candidate returns the candidate that node n runs.
func (g *Graph) Candidate(n int32) *index.Candidate { return &g.Memo.Cands[g.Nodes[n].Cand] }

// Link checks rules 1 to 3, then works out each node's context, dependent
// queries and window.
func (g *Graph) Link() error {
	l := linker{Graph: g, chosen: make(map[Slot]int32, 2*len(g.Nodes)), runs: map[int32]int32{}}
	for n := range g.Nodes {
		g.Nodes[n] = Node{Cand: g.Nodes[n].Cand, Inputs: g.Nodes[n].Inputs}
	}
	for _, r := range g.Roots {
		if err := l.readAll(InQuery.Of(r.Query), g.Memo.Outputs[r.Query], r.Outputs, len(g.Nodes)); err != nil {
			return fmt.Errorf("query %q: %w", g.Memo.Queries[r.Query].ID, err)
		}
	}
	for n := len(g.Nodes) - 1; n >= 0; n-- {
		node, c := &g.Nodes[n], g.Candidate(int32(n))
		if node.Context == 0 {
			return fmt.Errorf("node %d (%q) is unread", n, c.ID)
		}
		if err := l.readAll(node.Context, c.In, node.Inputs, n); err != nil {
			return fmt.Errorf("node %d (%q): %w", n, c.ID, err)
		}
	}
	w := g.NewWalker()
	for _, r := range g.Roots {
		w.Below(r.Outputs, func(n int32) { g.Nodes[n].Queries = append(g.Nodes[n].Queries, r.Query) })
	}
	return nil
}

type linker struct {
	*Graph
	chosen map[Slot]int32
	runs   map[int32]int32 // the node of each shareable candidate
}

func (l *linker) readAll(k Context, inputs, nodes []int32, before int) error {
	if len(nodes) != len(inputs) {
		return fmt.Errorf("reads %d nodes, but needs %d", len(nodes), len(inputs))
	}
	for i, n := range nodes {
		if n < 0 || int(n) >= before {
			return fmt.Errorf("reads node %d, which is not listed before it", n)
		}
		if err := l.read(k, &l.Memo.Inputs[inputs[i]], n); err != nil {
			return err
		}
	}
	return nil
}

func (l *linker) read(k Context, in *index.Input, n int32) error {
	node, c := &l.Nodes[n], l.Candidate(n)
	home := k.Home(l.Memo, node.Cand)
	switch {
	case !in.Allows(node.Cand):
		return fmt.Errorf("%q may not serve its input of group %q", c.ID, l.Memo.Groups[in.Group].ID)
	case c.Shareable() && !once(l.runs, node.Cand, n):
		return fmt.Errorf("shareable candidate %q runs twice", c.ID)
	case !once(l.chosen, Slot{k, c.Group}, n), c.Stateless() && !once(l.chosen, Slot{home, c.Group}, n):
		return fmt.Errorf("one context reads two nodes of group %q", l.Memo.Groups[c.Group].ID)
	case node.Context != 0 && node.Context != home:
		return fmt.Errorf("node %d (%q) is in two contexts", n, c.ID)
	}
	node.Context = home
	if c.Windowed() {
		node.Window = Union(node.Window, in.Window)
	}
	return nil
}

func once[K comparable](table map[K]int32, key K, n int32) bool {
	if old, ok := table[key]; ok {
		return old == n
	}
	table[key] = n
	return true
}

// Union is the least window that covers both; a may be zero, for none.
func Union(a, b memo.Window) memo.Window {
	if a.WidthMS == 0 {
		return b
	}
	near := min(a.OffsetMS, b.OffsetMS)
	return memo.Window{OffsetMS: near, WidthMS: max(a.FarMS(), b.FarMS()) - near}
}

// Walker visits what nodes depend on.
type Walker struct {
	g     *Graph
	seen  []int32
	round int32
}

// NewWalker returns a Walker for any number of walks.
func (g *Graph) NewWalker() *Walker { return &Walker{g: g, seen: make([]int32, len(g.Nodes))} }

// Below visits the nodes and all that they depend on, once each, producers first.
func (w *Walker) Below(nodes []int32, visit func(n int32)) {
	w.round++
	w.below(nodes, visit)
}

func (w *Walker) below(nodes []int32, visit func(n int32)) {
	for _, n := range nodes {
		if w.seen[n] != w.round {
			w.seen[n] = w.round
			w.below(w.g.Nodes[n].Inputs, visit)
			visit(n)
		}
	}
}

// Slice returns the unlinked part of the graph that one root depends on.
func (w *Walker) Slice(r Root) *Graph {
	part, moved := &Graph{Memo: w.g.Memo}, map[int32]int32{}
	move := func(nodes []int32) []int32 {
		out := make([]int32, len(nodes))
		for i, n := range nodes {
			out[i] = moved[n]
		}
		return out
	}
	w.Below(r.Outputs, func(n int32) {
		moved[n] = int32(len(part.Nodes))
		part.Nodes = append(part.Nodes, Node{Cand: w.g.Nodes[n].Cand, Inputs: move(w.g.Nodes[n].Inputs)})
	})
	part.Roots = []Root{{r.Query, move(r.Outputs)}}
	return part
}
