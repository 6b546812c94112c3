package estimate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/prometheus/common/model"
)

// guesses holds the metrics and labels for which a fact was missing.
type guesses struct{ series, intervals, labels, matchers map[string]bool }

func newGuesses() guesses {
	return guesses{map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}}
}

// Assumptions says what has been guessed so far. List writes the names in a sentence.
func (e *Estimator) Assumptions(list func(names []string) string) []string {
	var all []string
	for _, guess := range []struct {
		what  string
		names map[string]bool
	}{
		{fmt.Sprintf("%d series of", guessedSeries), e.guesses.series},
		{fmt.Sprintf("a sample every %v of", model.Duration(e.scrapeInterval())), e.guesses.intervals},
		{fmt.Sprintf("%d values of the label", guessedLabelValues), e.guesses.labels},
		{fmt.Sprintf("%.0f%% of series (if negated, %.0f%%) pass a matcher on", 100*guessedMatch,
			100*guessedNegatedMatch), e.guesses.matchers},
	} {
		if len(guess.names) > 0 {
			all = append(all, guess.what+" "+list(slices.Sorted(maps.Keys(guess.names))))
		}
	}
	return all
}
