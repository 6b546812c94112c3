package contexts

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"
	"sync/atomic"

	"github.com/coplan/coplan/accuracy"
	"github.com/coplan/coplan/cost"
	"github.com/coplan/coplan/internal/par"
	"github.com/coplan/coplan/memo"
)

// These keep dominance linear: in a group of very many like candidates, and in a
// very long chain of them. Past either, a candidate just stays.
const maxRivals, maxChain = 64, 64

// catalog is what is known of each candidate, whatever the space.
type catalog struct {
	// better is a candidate that dominates it, and twin its plain twin, or -1.
	better, twin []int32
	// minimum is its minimum_queries.
	minimum []int32
	// noLatency is set if no candidate has any latency.
	noLatency bool
	// reasons has a bit for each reason that a query had to leave it out.
	reasons []atomic.Uint32

	// formulas are the objective and the limits.
	formulas []*cost.Formula
	// copiesCost is set if a plain run can count in one of them however seldom it
	// executes, as peak memory does. Then two copies are worse than one.
	copiesCost bool
}

func (s *Space) newCatalog(ctx context.Context, findDominance bool, threads int) (*catalog, error) {
	n := len(s.Index.Candidates)
	cat := &catalog{
		better:    slices.Repeat([]int32{-1}, n),
		twin:      slices.Repeat([]int32{-1}, n),
		minimum:   make([]int32, n),
		noLatency: true,
		reasons:   make([]atomic.Uint32, n),
		formulas:  []*cost.Formula{s.Checker.Objective},
	}
	for i, c := range s.Index.Candidates {
		cat.minimum[i] = int32(min(c.Readers.MinimumQueries, math.MaxInt32))
		cat.noLatency = cat.noLatency && cost.Latency(c.Candidate, 1) == 0 && c.CompactionMS == 0
	}
	if !findDominance {
		return cat, nil
	}
	for _, limit := range s.Checker.Limits {
		cat.formulas = append(cat.formulas, limit.Formula)
	}
	cat.copiesCost = slices.ContainsFunc(s.Index.Candidates, func(c memo.IndexedCandidate) bool {
		return c.AtQuery() && !c.Shareable() && !cat.standingAtMost(c.Candidate, &memo.Candidate{})
	})
	readers := make([][]int32, n) // the inputs that each candidate may serve
	for in := range s.Index.Inputs {
		for _, candidate := range s.Index.Inputs[in].From {
			readers[candidate] = append(readers[candidate], int32(in))
		}
	}
	first := make([]int32, len(s.Index.Groups)+1)
	for g := range s.Index.Groups {
		first[g+1] = first[g] + int32(len(s.Index.Groups[g].Candidates))
	}
	return cat, par.For(ctx, threads, len(s.Index.Groups), func(g int) {
		for alike := range s.alike(first[g], first[g+1], readers) {
			s.findDominance(cat, alike)
		}
	})
}

// alike yields the sets of two or more of a group's candidates that have the same inputs and readers.
func (s *Space) alike(first, end int32, readers [][]int32) iter.Seq[[]int32] {
	var candidates []int32
	for candidate := first; candidate < end && end-first > 1; candidate++ {
		if !s.forbids(candidate) {
			candidates = append(candidates, candidate)
		}
	}
	compare := func(a, b int32) int {
		byInputs := slices.Compare(s.Index.Candidates[a].In, s.Index.Candidates[b].In)
		return cmp.Or(byInputs, slices.Compare(readers[a], readers[b]))
	}
	slices.SortStableFunc(candidates, compare)
	return func(yield func([]int32) bool) {
		for rest := candidates; len(rest) > 1; {
			n := 1
			for n < len(rest) && compare(rest[0], rest[n]) == 0 {
				n++
			}
			if n > 1 && !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

func (s *Space) findDominance(cat *catalog, alike []int32) {
	for _, candidate := range alike {
		if slices.Contains(s.Checker.Required, candidate) {
			continue
		}
		for _, rival := range alike[:min(len(alike), maxRivals)] {
			a, b := &s.Index.Candidates[rival], &s.Index.Candidates[candidate]
			if rival == candidate || !s.asGood(a, b) || !cat.standingAtMost(a.Candidate, b.Candidate) {
				continue
			}
			// Of two equal candidates the first stays.
			equal := s.asGood(b, a) && cat.standingAtMost(b.Candidate, a.Candidate) && s.dominates(b, a)
			if s.dominates(a, b) && (rival < candidate || !equal) {
				cat.better[candidate] = rival
			}
			if s.plainTwin(a, b) {
				cat.twin[candidate] = rival
			}
		}
	}
}

// standingAtMost reports whether a's standing cost is at most b's by every formula.
func (cat *catalog) standingAtMost(a, b *memo.Candidate) bool {
	for _, f := range cat.formulas {
		if f.Standing(a).Total() > f.Standing(b).Total() {
			return false
		}
	}
	return true
}

// asGood compares what does not depend on how long a result is kept.
func (s *Space) asGood(a, b *memo.IndexedCandidate) bool {
	u, v := &a.Usage, &b.Usage
	if u.CPUOps > v.CPUOps || u.ScannedBytes > v.ScannedBytes || u.LatencyMS > v.LatencyMS || u.Requests > v.Requests {
		return false
	}
	x, y := a.Readers.AllowedOutputs, b.Readers.AllowedOutputs
	sameReaders := (x == nil) == (y == nil) && slices.Equal(x, y) && slices.Equal(a.Incompatible, b.Incompatible)
	return sameReaders && scanAsGood(a.Scan, b.Scan) && panesAsGood(a.Panes, b.Panes) && s.asAccurate(a.Error, b.Error)
}

func scanAsGood(a, b *memo.Scan) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Source == b.Source && a.CPUOpsPerS <= b.CPUOpsPerS &&
		a.ScannedBytesPerS <= b.ScannedBytesPerS && a.LatencyMSPerS <= b.LatencyMSPerS
}

func panesAsGood(a, b *memo.Panes) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.WidthMS == b.WidthMS && a.BytesPerPane <= b.BytesPerPane
}

func (s *Space) asAccurate(a, b *memo.Error) bool {
	if a == nil || b == nil {
		return a == b
	}
	// Only the default model is known to prefer smaller numbers.
	_, known := s.Checker.Accuracy.(accuracy.EqualShares)
	return *a == *b || known && a.Kind == b.Kind && a.Bound <= b.Bound && a.FailureProbability <= b.FailureProbability
}

// dominates reports whether a, which is as good as b, can replace it in every plan.
func (s *Space) dominates(a, b *memo.IndexedCandidate) bool {
	u, v := &a.Usage, &b.Usage
	switch {
	case a.AtQuery() != b.AtQuery(), a.Shareable() != b.Shareable(), a.Shareable() && a.Keep != b.Keep:
		return false
	case a.Readers.MinimumQueries != b.Readers.MinimumQueries, a.Readers.HighestShared != b.Readers.HighestShared:
		return false
	case u.WorkingBytes > v.WorkingBytes, u.StateBytes > v.StateBytes, u.DiskBytes > v.DiskBytes:
		return false
	case a.CompactionMS > b.CompactionMS, a.RefreshRun != b.RefreshRun && len(a.In) > 0:
		return false
	}
	return !a.Shareable() || s.mergeable(a)
}

// mergeable reports whether one run of c is as good as two. That is not a given
// for a shareable candidate: a dearer copy of it can be worth having, over
// other producers, or to keep slow or wide readers apart from frequent ones.
func (s *Space) mergeable(c *memo.IndexedCandidate) bool {
	if len(c.Incompatible) > 0 || c.Shareable() && c.Scan != nil {
		return false
	}
	stateful := func(producer int32) bool { return !s.Index.Candidates[producer].Stateless() }
	for range maxChain {
		if c.AtQuery() && s.Checker.Objective.Held(c.Candidate) > 0 {
			return false
		}
		var next *memo.IndexedCandidate
		for _, in := range c.In {
			from := s.Index.Inputs[in].From
			if !slices.ContainsFunc(from, stateful) {
				continue // a refresh window runs one candidate of a group
			}
			producer := &s.Index.Candidates[from[0]]
			switch {
			case len(from) > 1, producer.Readers.HighestShared:
				return false
			case producer.Shareable():
			case next != nil, len(producer.Incompatible) > 0:
				return false
			default:
				next = producer
			}
		}
		if next == nil {
			return true
		}
		c = next
	}
	return false
}

// plainTwin reports whether a, which is as good as b, is b without the sharing.
func (s *Space) plainTwin(a, b *memo.IndexedCandidate) bool {
	objective := s.Checker.Objective
	return a.AtQuery() && !a.Shareable() && b.AtQuery() && b.Shareable() &&
		!b.Readers.HighestShared && b.Readers.MinimumQueries <= 2 &&
		objective.Held(a.Candidate) <= objective.Held(b.Candidate)
}
