package memo

import (
	"maps"
	"slices"

	"github.com/coplan/coplan/internal/digraph"
)

// Index is a valid memo with its ids turned into positions, as the later stages
// read it. It never changes, and is safe for concurrent use.
type Index struct {
	*Memo
	// Candidates lists all candidates, group by group.
	Candidates []IndexedCandidate
	// First has where each group's candidates start in that list, and then its length.
	First []int32
	// Inputs lists the distinct inputs of candidates and queries.
	Inputs []IndexedInput
	// Outputs lists, for each query, its outputs' positions in Inputs.
	Outputs [][]int32
	// Cyclic is set if any candidate is on a cycle.
	Cyclic bool

	candidate   map[string]int32
	firstOutput []int32
}

// IndexedCandidate is a candidate with its references resolved.
type IndexedCandidate struct {
	*Candidate
	Group int32
	// Source is the position of a scan's source.
	Source int32
	// RefreshRun is, for a view, the first view that is refreshed in the same run.
	RefreshRun int32
	// OnCycle is set if one of its inputs leads back to its own group.
	OnCycle bool
	// These save the search's loops a look at the candidate itself.
	shareable, atQuery, windowed bool
	// In holds the position in Index.Inputs of each input.
	In []int32
	// Incompatible are the incompatible outputs, numbered as by Index.Output.
	Incompatible [][2]int32

	// allowed is sorted, and nil for all outputs.
	allowed []int32
}

// Allows reports whether an output, numbered as by Index.Output, may depend on the candidate.
func (c *IndexedCandidate) Allows(output int32) bool {
	// The first test saves a look at the candidate, which a copy of the index may have freed of its rules.
	if c.allowed == nil || output < 0 || c.Readers.AllowedOutputs == nil {
		return true
	}
	_, ok := slices.BinarySearch(c.allowed, output)
	return ok
}

// Windowed reports whether the candidate's cost depends on its readers' windows.
func (c *IndexedCandidate) Windowed() bool { return c.windowed }

// AtQuery reports whether the candidate runs at query time.
func (c *IndexedCandidate) AtQuery() bool { return c.atQuery }

// Shareable is as for a [Candidate].
func (c *IndexedCandidate) Shareable() bool { return c.shareable }

// Stateless is as for a [Candidate].
func (c *IndexedCandidate) Stateless() bool { return !c.atQuery && !c.shareable }

// IndexedInput is an input with its producers resolved.
type IndexedInput struct {
	Group int32
	// From is sorted.
	From []int32
	// Window is zero where it has no effect.
	Window    Window
	Unbounded []string
}

// Find returns the position of a candidate.
func (ix *Index) Find(id string) (int32, bool) {
	c, ok := ix.candidate[id]
	return c, ok
}

// AllQueries lists the positions of the queries.
func (ix *Index) AllQueries() []int32 {
	all := make([]int32, len(ix.Queries))
	for q := range all {
		all[q] = int32(q)
	}
	return all
}

// Output numbers output i of query q among all outputs. It is -1, which no rule is about, for a
// query that was added after indexing.
func (ix *Index) Output(q int32, i int) int32 {
	if int(q) >= len(ix.firstOutput) {
		return -1
	}
	return ix.firstOutput[q] + int32(i)
}

// Union is the least window that covers both; w may be zero, for none.
func (w Window) Union(other Window) Window {
	if w.WidthMS == 0 {
		return other
	}
	near := min(w.OffsetMS, other.OffsetMS)
	return Window{OffsetMS: near, WidthMS: max(w.FarMS(), other.FarMS()) - near}
}

// Reduced returns the refresh window with its phase below its width, or nil for nil.
func (r *Refresh) Reduced() *Refresh {
	if r == nil {
		return nil
	}
	return &Refresh{WidthMS: r.WidthMS, PhaseMS: r.PhaseMS % r.WidthMS}
}

// FiniteInputs marks the inputs that some tree of candidates can serve. The others have no producer, or only cycles.
func (ix *Index) FiniteInputs() []bool {
	inputs := int32(len(ix.Inputs))
	below := make([][]int32, len(ix.Inputs), len(ix.Inputs)+len(ix.Candidates))
	for in := range ix.Inputs {
		for _, candidate := range ix.Inputs[in].From {
			below[in] = append(below[in], inputs+candidate)
		}
	}
	for _, c := range ix.Candidates {
		below = append(below, c.In)
	}
	g, finite := digraph.NewAndOr(digraph.Of(below), func(v int32) bool { return v < inputs }), make([]bool, len(below))
	for _, v := range g.Settle(func(_, _ int32) float64 { return 0 }, make([]float64, len(below))) {
		finite[v] = true
	}
	return finite[:inputs]
}

// ResourceNames lists the built-in resources and the memo's own, sorted.
func (ix *Index) ResourceNames() []string {
	names := Resources{MemoryBytes: 0, DiskBytes: 0, Cores: 0}
	for _, c := range ix.Candidates {
		maps.Copy(names, c.Usage.Resources)
	}
	return slices.Sorted(maps.Keys(names))
}
