package search

import (
	"log/slog"

	"github.com/coplan/coplan/lp/internal/cuts"
)

const (
	maxCutRounds = 50
	cutsPerRound = 200
	// idleRounds is how many rounds in a row may gain little before cutting ends.
	idleRounds = 3
)

// cutRoot adds rounds of cuts while they raise the bound, and keeps those that
// bind. It reports whether the search goes on.
func (s *search) cutRoot() bool {
	if s.opts.NoCuts {
		return true
	}
	separator, first, rounds := cuts.New(s.p), s.root.objective, maxCutRounds
	if s.opts.depth > 0 {
		rounds = idleRounds
	}
	for idle := 0; rounds > 0 && idle < idleRounds && !s.mustStop(); rounds-- {
		found := separator.Separate(s.meter, s.x, s.box.Lower, s.box.Upper, s.root.cuts, s.lp, cutsPerRound)
		if len(found) == 0 {
			break
		}
		before := s.root.objective
		s.dropSlackCuts()
		s.lp.AddRows(found)
		s.root.cuts = append(s.root.cuts, found...)
		if !s.noteRoot(s.relax(0)) {
			return false
		}
		enough := 0.002 * (s.root.objective - first)
		if gap := s.incumbent - before; gap < inf { // a poor incumbent must not end useful rounds
			enough = min(max(enough, 0.001*gap), 0.01*gap)
		}
		if idle++; s.root.objective-before > max(enough, absoluteGap) {
			idle = 0
		}
	}
	s.debug("cut", slog.Float64("bound", s.root.bound/s.p.Scale), slog.Int("cuts", len(s.root.cuts)))
	s.dropSlackCuts()
	return s.noteRoot(s.relax(0))
}

func (s *search) dropSlackCuts() {
	if len(s.root.cuts) == 0 {
		return
	}
	binding := s.root.cuts[:0]
	for k, kept := range s.lp.DropSlackRows(s.p.NumRows()) {
		if kept {
			binding = append(binding, s.root.cuts[k])
		}
	}
	s.root.cuts = binding
}
