package estimate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prometheus/common/model"
)

// guesses holds the metrics and labels for which a fact was missing.
type guesses struct{ series, intervals, labels, matchers map[string]bool }

func newGuesses() guesses {
	return guesses{map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}}
}

// Assumptions says what has been guessed so far, naming at most limit metrics
// or labels in each sentence.
func (e *Estimator) Assumptions(limit int) []string {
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
			all = append(all, guess.what+" "+List(slices.Sorted(maps.Keys(guess.names)), limit))
		}
	}
	return all
}

// List joins at most limit names, and counts the rest.
func List(names []string, limit int) string {
	if len(names)-1 <= limit {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
}
