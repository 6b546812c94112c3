package contexts

import (
	"encoding/binary"
	"slices"

	"github.com/coplan/coplan/accuracy"
	"github.com/coplan/coplan/internal/index"
	"github.com/coplan/coplan/memo"
)

// maxRivals keeps dominance linear in a group of very many like candidates.
const maxRivals = 64

// findDominance fills in the catalog for one group. readers lists, for each
// candidate, the inputs that it may serve.
func (s *Space) findDominance(cat *catalog, group int32, readers [][]int32) {
	first, end := s.Memo.Members(group)
	if end-first < 2 {
		return
	}
	alike := map[string][]int32{}
	var key []byte
	for cand := first; cand < end; cand++ {
		key = key[:0]
		for _, list := range [][]int32{s.Memo.Cands[cand].In, readers[cand]} {
			key = binary.AppendUvarint(key, uint64(len(list)))
			for _, in := range list {
				key = binary.AppendUvarint(key, uint64(in))
			}
		}
		alike[string(key)] = append(alike[string(key)], cand)
	}
	for _, cands := range alike {
		for _, cand := range cands {
			if cand == s.Require {
				continue
			}
			for _, rival := range cands[:min(len(cands), maxRivals)] {
				a, b := &s.Memo.Cands[rival], &s.Memo.Cands[cand]
				if a.Usage.CPUOps > b.Usage.CPUOps || a.Usage.LatencyMS > b.Usage.LatencyMS {
					continue // the usual case, and quick to see
				}
				// Of two equal candidates the first stays.
				if rival != cand && s.dominates(a, b) && (rival < cand || !s.dominates(b, a)) {
					cat.better[cand] = rival
				}
				if s.plainTwin(a, b) {
					cat.twin[cand] = rival
				}
			}
		}
	}
}

// dominates reports whether a can replace b in every plan at no more cost.
// They have the same group, inputs and readers.
func (s *Space) dominates(a, b *index.Candidate) bool {
	if a.AtQuery() != b.AtQuery() || a.Shareable() != b.Shareable() || a.Shareable() && a.Keep != b.Keep {
		return false
	}
	u, v := a.Usage, b.Usage
	return s.asGood(a, b) && a.Readers.MinimumQueries == b.Readers.MinimumQueries && a.Readers.HighestShared == b.Readers.HighestShared &&
		u.WorkingBytes <= v.WorkingBytes && u.StateBytes <= v.StateBytes && u.DiskBytes <= v.DiskBytes && a.CompactionMS <= b.CompactionMS &&
		(a.Pipeline == b.Pipeline || len(a.In) == 0) && (!a.Shareable() || s.mergeable(a))
}

// asGood compares what does not depend on how long a result is kept.
func (s *Space) asGood(a, b *index.Candidate) bool {
	u, v := a.Usage, b.Usage
	if u.CPUOps > v.CPUOps || u.ScannedBytes > v.ScannedBytes || u.LatencyMS > v.LatencyMS || u.Requests > v.Requests {
		return false
	}
	if x, y := a.Scan, b.Scan; (x == nil) != (y == nil) || x != nil &&
		(x.Source != y.Source || x.CPUOpsPerS > y.CPUOpsPerS || x.ScannedBytesPerS > y.ScannedBytesPerS || x.LatencyMSPerS > y.LatencyMSPerS) {
		return false
	}
	if x, y := a.Panes, b.Panes; (x == nil) != (y == nil) || x != nil && (x.WidthMS != y.WidthMS || x.BytesPerPane > y.BytesPerPane) {
		return false
	}
	x, y := a.Readers.AllowedOutputs, b.Readers.AllowedOutputs
	return (x == nil) == (y == nil) && slices.Equal(x, y) && slices.Equal(a.Clashes, b.Clashes) && s.asAccurate(a.Error, b.Error)
}

func (s *Space) asAccurate(a, b *memo.Error) bool {
	if a == nil || b == nil {
		return a == b
	}
	// Only the default model is known to prefer smaller numbers.
	_, known := s.Accuracy.(accuracy.EqualShares)
	return *a == *b || known && a.Kind == b.Kind && a.Bound <= b.Bound && a.FailureProbability <= b.FailureProbability
}

// mergeable reports whether one run of c is as good as two. That is not a given
// for a shareable candidate: a dearer copy of it can be worth having, over
// other producers, or to keep slow or wide readers apart from frequent ones.
func (s *Space) mergeable(c *index.Candidate) bool {
	if len(c.Clashes) > 0 || c.Shareable() && c.Scan != nil {
		return false
	}
	for range maxRivals {
		if c.AtQuery() && s.Cost.Held(c.Candidate) > 0 {
			return false
		}
		var next *index.Candidate
		for _, in := range c.In {
			from := s.Memo.Inputs[in].From
			if !slices.ContainsFunc(from, func(p int32) bool { return !s.Memo.Cands[p].Stateless() }) {
				continue // a refresh window runs one candidate of a group
			}
			switch p := &s.Memo.Cands[from[0]]; {
			case len(from) > 1, p.Readers.HighestShared, !p.Shareable() && (next != nil || len(p.Clashes) > 0):
				return false
			case !p.Shareable():
				next = p
			}
		}
		if c = next; c == nil {
			return true
		}
	}
	return false
}

// plainTwin reports whether a is b without the sharing: a reader that shares b
// with nobody in its schedule group does no worse running a itself.
func (s *Space) plainTwin(a, b *index.Candidate) bool {
	return a.AtQuery() && !a.Shareable() && b.AtQuery() && b.Shareable() && !b.Readers.HighestShared && b.Readers.MinimumQueries <= 2 &&
		s.asGood(a, b) && s.Cost.Held(a.Candidate) <= s.Cost.Held(b.Candidate)
}
