// Package digraph has the algorithms on directed graphs that memos with cycles need.
package digraph

import "slices"

// Graph has the edges of vertex v from First[v] up to First[v+1]. Edge e leads to To[e].
type Graph struct{ First, To []int32 }

// Of returns the graph that has a list of edges for each vertex.
func Of(below [][]int32) Graph {
	g := Graph{First: make([]int32, len(below)+1), To: slices.Concat(below...)}
	for v, edges := range below {
		g.First[v+1] = g.First[v] + int32(len(edges))
	}
	return g
}

// Below lists the vertices that v's edges lead to.
func (g *Graph) Below(v int32) []int32 { return g.To[g.First[v]:g.First[v+1]] }

// Reversed returns the graph with every edge turned round.
func (g *Graph) Reversed() Graph { return g.reversed(func(tail, _ int32) int32 { return tail }) }

// reversed lists, for each vertex, a label of each edge that leads to it.
func (g *Graph) reversed(label func(tail, edge int32) int32) Graph {
	n := int32(len(g.First) - 1)
	r := Graph{make([]int32, n+1), make([]int32, len(g.To))}
	for _, to := range g.To {
		r.First[to+1]++
	}
	for v := range n {
		r.First[v+1] += r.First[v]
	}
	next := slices.Clone(r.First)
	for v := range n {
		for e := g.First[v]; e < g.First[v+1]; e++ {
			r.To[next[g.To[e]]] = label(v, e)
			next[g.To[e]]++
		}
	}
	return r
}

// Components numbers the strongly connected components, by Tarjan's algorithm, so that no
// edge leads to a greater number. It returns the number of each vertex, and the size of each component.
func (g *Graph) Components() (component, sizes []int32) {
	n := len(g.First) - 1
	component = slices.Repeat([]int32{-1}, n)
	// met is when the walk met each vertex, from 1, and low the earliest open vertex that it reaches.
	met, low, next := make([]int32, n), make([]int32, n), slices.Clone(g.First)
	var path, open []int32
	clock := int32(0)
	enter := func(v int32) {
		clock++
		met[v], low[v] = clock, clock
		path, open = append(path, v), append(open, v)
	}
	for start := range int32(n) {
		if met[start] == 0 {
			enter(start)
		}
		for len(path) > 0 {
			v := path[len(path)-1]
			if next[v] < g.First[v+1] {
				to := g.To[next[v]]
				if met[to] == 0 {
					enter(to) // and look at this edge again on the way back
					continue
				}
				if component[to] < 0 {
					low[v] = min(low[v], low[to])
				}
				next[v]++
				continue
			}
			path = path[:len(path)-1]
			if low[v] == met[v] {
				before := len(open)
				for ; component[v] < 0; open = open[:len(open)-1] {
					component[open[len(open)-1]] = int32(len(sizes))
				}
				sizes = append(sizes, int32(before-len(open)))
			}
		}
	}
	return component, sizes
}

// Sorted lists the vertices by their components, those of one component in their own order.
func Sorted(component, sizes []int32) []int32 {
	next := make([]int32, len(sizes)+1)
	for c, size := range sizes {
		next[c+1] = next[c] + size
	}
	order := make([]int32, len(component))
	for v, c := range component {
		order[next[c]] = int32(v)
		next[c]++
	}
	return order
}
