// Package index numbers a valid memo: ids become positions, and every input
// gets its final list of producers.
package index

import (
	"slices"

	"github.com/coplan/coplan/memo"
)

// Memo is a valid memo with its references resolved. It never changes, and is
// safe for concurrent use.
type Memo struct {
	*memo.Memo
	// Cands lists all candidates, group by group.
	Cands []Candidate
	// Inputs lists the distinct inputs of candidates and queries.
	Inputs []Input
	// Outputs lists, for each query, its outputs' positions in Inputs.
	Outputs [][]int32

	candidate  map[string]int32
	firstOut   []int32
	unbounded  []func() map[int32]bool
	firstCand  []int32
	heights    func() []int32
	refreshing int32
}

// Candidate is a candidate with its references resolved.
type Candidate struct {
	*memo.Candidate
	Group int32
	// In holds the position in Memo.Inputs of each input.
	In []int32
	// Source is the position of a scan's source.
	Source int32
	// Pipeline numbers a view's refresh window: equal for views refreshed in one run.
	Pipeline int32

	allowed []int32
	// Clashes are the incompatible outputs, numbered as by Memo.Output.
	Clashes [][2]int32
}

// Allows reports whether an output may depend on the candidate.
func (c *Candidate) Allows(output int32) bool {
	if c.Readers.AllowedOutputs == nil {
		return true
	}
	_, ok := slices.BinarySearch(c.allowed, output)
	return ok
}

// Windowed reports whether the candidate's cost depends on its readers' windows.
func (c *Candidate) Windowed() bool { return c.Scan != nil || c.Panes != nil }

// AtQuery reports whether the candidate runs at query time.
func (c *Candidate) AtQuery() bool { return c.Timing != memo.AtIngestion }

// Input is an input with its producers resolved.
type Input struct {
	Group int32
	// From is sorted.
	From []int32
	// Window is zero where it has no effect.
	Window    memo.Window
	Unbounded []string
}

// Allows reports whether a candidate may serve the input.
func (in *Input) Allows(cand int32) bool {
	_, ok := slices.BinarySearch(in.From, cand)
	return ok
}

// Find returns the position of a candidate.
func (m *Memo) Find(id string) (int32, bool) {
	c, ok := m.candidate[id]
	return c, ok
}

// Output numbers output i of query q among all outputs.
func (m *Memo) Output(q int32, i int) int32 { return m.firstOut[q] + int32(i) }

// Members returns the range of Cands that a group holds.
func (m *Memo) Members(group int32) (first, end int32) {
	return m.firstCand[group], m.firstCand[group+1]
}

// WithoutReaderRules returns a copy in which no candidate has minimum_queries
// or highest_shared, and with all set, no other reader constraint either.
func (m *Memo) WithoutReaderRules(all bool) *Memo {
	loose := *m
	loose.Cands = slices.Clone(m.Cands)
	for i := range loose.Cands {
		c := &loose.Cands[i]
		own := *c.Candidate
		c.Candidate, own.Readers.MinimumQueries, own.Readers.HighestShared = &own, 0, false
		if all {
			own.Readers, c.Clashes = memo.Readers{}, nil
		}
	}
	return &loose
}

// WithoutLatencyLimits returns a copy in which no query has max_latency_ms.
func (m *Memo) WithoutLatencyLimits() *Memo {
	loose, own := *m, *m.Memo
	loose.Memo, own.Queries = &own, slices.Clone(m.Queries)
	for q := range own.Queries {
		own.Queries[q].MaxLatencyMS = nil
	}
	return &loose
}
