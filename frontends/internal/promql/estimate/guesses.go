package estimate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/coplan/coplan/internal/human"
)

// Guess is a kind of assumption about a metric or label for which a fact was missing.
type Guess int

// The guesses, in the order in which they are told.
const (
	seriesCount Guess = iota
	sampleInterval
	labelValues
	matcherShare
	FloatSamples
	OneSign
	guessKinds
)

// Assume notes a guess about a name.
func (e *Estimator) Assume(g Guess, name string) {
	if e.guesses[g] == nil {
		e.guesses[g] = map[string]bool{}
	}
	e.guesses[g][name] = true
}

// Assumptions says what has been guessed so far. List writes the names in a sentence.
func (e *Estimator) Assumptions(list func(names []string) string) (all []string) {
	for g, what := range [guessKinds]string{
		seriesCount:    fmt.Sprintf("%d series of", guessedSeries),
		sampleInterval: "a sample every " + human.Span(e.scrapeInterval().Milliseconds()) + " of",
		labelValues:    fmt.Sprintf("%d values of the label", guessedLabelValues),
		matcherShare:   fmt.Sprintf("%.0f%% of series (if negated, %.0f%%) pass a matcher on", 100*guessedMatch, 100*guessedNegatedMatch),
		FloatSamples:   "float samples, not native histograms, in",
		OneSign:        "no quantile falls between a negative and a positive value of",
	} {
		if names := slices.Sorted(maps.Keys(e.guesses[g])); len(names) > 0 {
			all = append(all, what+" "+list(names))
		}
	}
	return all
}
