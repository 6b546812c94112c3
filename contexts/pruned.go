package contexts

import "math/bits"

// reason says why a query may not use a candidate. Where queries differ, the greatest is reported.
type reason uint8

const (
	none reason = iota
	noProducer
	cycle
	wrongReaders
	inaccurate
	late
	overLimit
	dominated
	forbidden
)

// reasonNames are as in a plan file. A candidate that no query had a reason against is one that none reaches.
var reasonNames = [...]string{
	none:         "unreachable",
	noProducer:   "no_producer",
	cycle:        "cycle",
	wrongReaders: "readers",
	inaccurate:   "accuracy",
	late:         "latency",
	overLimit:    "limit",
	dominated:    "dominated",
	forbidden:    "forbidden",
}

func (cat *catalog) note(candidate int32, why reason) {
	if noted := &cat.reasons[candidate]; noted.Load()&(1<<why) == 0 {
		noted.Or(1 << why)
	}
}

// Pruned is a candidate that is in no query's graph.
type Pruned struct {
	Candidate string
	// Reason is as in a plan file.
	Reason string
	// By is the candidate that dominates it, if one does.
	By string
}

// Pruned lists what [Build] left out of this space.
func (s *Space) Pruned() []Pruned {
	used, kept := make([]bool, len(s.Index.Candidates)), 0
	for _, q := range s.Queries {
		for _, v := range q.Vertices {
			if v.IsRun() && !used[v.ID] {
				used[v.ID] = true
				kept++
			}
		}
	}
	pruned := make([]Pruned, 0, len(used)-kept)
	for candidate := range int32(len(used)) {
		if used[candidate] {
			continue
		}
		why := reason(bits.Len32(s.catalog.reasons[candidate].Load() >> 1))
		p := Pruned{Candidate: s.Index.Candidates[candidate].ID, Reason: reasonNames[why]}
		if why == dominated {
			p.By = s.Index.Candidates[s.catalog.replacement(candidate)].ID
		}
		pruned = append(pruned, p)
	}
	return pruned
}

// replacement is the candidate that takes a dominated one's place.
func (cat *catalog) replacement(candidate int32) int32 {
	if cat.better[candidate] < 0 {
		candidate = cat.twin[candidate]
	}
	for cat.better[candidate] >= 0 {
		candidate = cat.better[candidate]
	}
	return candidate
}
