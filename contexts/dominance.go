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
	"github.com/coplan/coplan/internal/digraph"
	"github.com/coplan/coplan/internal/par"
	"github.com/coplan/coplan/memo"
)

// A candidate is compared with at most maxRivals others, and mergeable follows at most maxChain producers, which
// keeps dominance linear. Past either, the candidate is kept.
const maxRivals, maxChain = 64, 64

// catalog is what is known of each candidate, whatever the space.
type catalog struct {
	// better is a candidate that dominates it, and twin its plain twin, or -1.
	better, twin []int32
	// minimum is its minimum_queries.
	minimum []int32
	// constrained is set if it has a weight in a constraint, and forbidden if one rules it out.
	constrained, forbidden []bool
	// These are the options.
	dropsDominated, narrowFlows, joint bool
	mostEdges                          int
	// noLatency is set if no candidate has any latency.
	noLatency bool
	// reasons has a bit for each reason that a query had to leave it out.
	reasons []atomic.Uint32

	// copiesCost is set if a plain run can count in the objective or a limit however seldom it
	// executes, as peak memory does. Then two copies are worse than one.
	copiesCost bool
}

func (s *Space) newCatalog(ctx context.Context, findDominance bool) (*catalog, error) {
	n := len(s.Index.Candidates)
	cat := &catalog{
		better:         slices.Repeat([]int32{-1}, n),
		twin:           slices.Repeat([]int32{-1}, n),
		minimum:        make([]int32, n),
		noLatency:      true,
		reasons:        make([]atomic.Uint32, n),
		dropsDominated: findDominance,
	}
	cat.constrained, cat.forbidden = s.constrained()
	for i, c := range s.Index.Candidates {
		cat.minimum[i] = int32(min(c.Readers.MinimumQueries, math.MaxInt32))
		cat.noLatency = cat.noLatency && cost.Latency(c.Candidate, 1) == 0 && c.CompactionMS == 0
	}
	if !findDominance {
		return cat, nil
	}
	cat.copiesCost = s.copiesCost()
	readers := s.inputsServed()
	return cat, par.For(ctx, len(s.Index.Groups), func(g int) {
		for alike := range s.alike(cat, s.Index.First[g], s.Index.First[g+1], readers) {
			s.findDominance(cat, alike)
		}
	})
}

// inputsServed leads from each candidate to the inputs that it may serve.
func (s *Space) inputsServed() digraph.Graph {
	inputs := s.Index.Inputs
	from := digraph.Graph{First: make([]int32, max(len(inputs), len(s.Index.Candidates))+1)}
	for in := range len(from.First) - 1 {
		if in < len(inputs) {
			from.To = append(from.To, inputs[in].From...)
		}
		from.First[in+1] = int32(len(from.To))
	}
	return from.Reversed()
}

func (s *Space) copiesCost() bool {
	return slices.ContainsFunc(s.Index.Candidates, func(c memo.IndexedCandidate) bool {
		return c.AtQuery() && !c.Shareable() && !s.standingAtMost(c.Candidate, &memo.Candidate{})
	})
}

// alike yields the sets of two or more of a group's candidates that have the same inputs and readers.
// It leaves out those that a constraint tells apart, and shareable ones that could lie below each other.
func (s *Space) alike(cat *catalog, first, end int32, readers digraph.Graph) iter.Seq[[]int32] {
	var candidates []int32
	for candidate := first; candidate < end && end-first > 1; candidate++ {
		if c := &s.Index.Candidates[candidate]; !cat.constrained[candidate] && (!c.OnCycle || !c.Shareable()) {
			candidates = append(candidates, candidate)
		}
	}
	compare := func(a, b int32) int {
		byInputs := slices.Compare(s.Index.Candidates[a].In, s.Index.Candidates[b].In)
		return cmp.Or(byInputs, slices.Compare(readers.Below(a), readers.Below(b)))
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
		for _, rival := range alike[:min(len(alike), maxRivals)] {
			a, b := &s.Index.Candidates[rival], &s.Index.Candidates[candidate]
			if rival == candidate || !s.asGood(a, b) || !s.standingAtMost(a.Candidate, b.Candidate) {
				continue
			}
			// Of two equal candidates the first stays.
			equal := s.asGood(b, a) && s.standingAtMost(b.Candidate, a.Candidate) && s.dominates(b, a)
			if s.dominates(a, b) && (rival < candidate || !equal) {
				cat.better[candidate] = rival
			}
			if s.plainTwin(a, b) {
				cat.twin[candidate] = rival
			}
		}
	}
}

// standingAtMost reports whether a's standing cost is at most b's, in the objective and in every limit.
func (s *Space) standingAtMost(a, b *memo.Candidate) bool {
	above := func(f *cost.Formula) bool { return f.Standing(a).Total() > f.Standing(b).Total() }
	return !above(s.Checker.Objective) &&
		!slices.ContainsFunc(s.Checker.LimitsOn(a), func(k int) bool { return above(s.Checker.Limits[k].Formula) })
}

// constrained marks the candidates that have a weight in a constraint, and those
// that would break one whatever else ran.
func (s *Space) constrained() (constrained, forbidden []bool) {
	constrained, forbidden = make([]bool, len(s.Index.Candidates)), make([]bool, len(s.Index.Candidates))
	for _, c := range s.Checker.Constraints {
		least, most := c.Range(func(candidate int32) bool { return !forbidden[candidate] })
		for _, t := range c.Terms {
			constrained[t.Candidate] = true
			if t.Weight > 0 && least+t.Weight > c.AtMost+2*c.Tolerance || t.Weight < 0 && most+t.Weight < c.AtLeast-2*c.Tolerance {
				forbidden[t.Candidate] = true
			}
		}
	}
	return constrained, forbidden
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
	// Only our own models are known to prefer smaller numbers.
	known := false
	switch s.Checker.Accuracy.(type) {
	case accuracy.EqualShares, accuracy.Sum:
		known = true
	}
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
