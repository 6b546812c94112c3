// Package verify runs the original queries on Prometheus's own engine, and a
// realized plan beside them, and compares the answers and the work.
package verify

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/coplan/coplan/frontends/internal/promql/recording"
	"github.com/coplan/coplan/internal/human"
)

// Format is the value of a report's "format" key.
const Format = "coplan-verify/1"

// Outcome is the verdict on one query.
type Outcome string

// The outcomes.
const (
	// Same: the same series and alerts, with values within a relative 1e-9.
	Same Outcome = "same"
	// WithinBound: approximate, as promised.
	WithinBound Outcome = "within_bound"
	// Approximate: computed from approximate windows, which have checks of their own.
	Approximate Outcome = "approximate"
	// NotExercised: empty, or failing, on both sides every time.
	NotExercised Outcome = "not_exercised"
	// Wrong: different, or beyond its bound.
	Wrong Outcome = "wrong"
)

// Report is what a verification found.
type Report struct {
	Format string `json:"format"`
	// Realizer is "rules" or "runtime".
	Realizer string `json:"realizer"`
	// Data describes what the queries ran on.
	Data   string  `json:"data"`
	Checks []Check `json:"checks"`
	// Samples is those read, and CPU the seconds spent, per second.
	Samples Saving `json:"samples_per_second"`
	CPU     Saving `json:"cpu_seconds_per_second"`
	// Effects are the differences that the options asked for bring.
	Effects []Effect `json:"effects,omitempty"`
	Notes   []string `json:"notes,omitempty"`
}

// Check is the verdict on one rule, panel, query or long window.
type Check struct {
	Name    string  `json:"name"`
	Place   string  `json:"place"`
	Outcome Outcome `json:"outcome"`
	// Rewritten is set if the rules realizer changed its text.
	Rewritten bool `json:"rewritten,omitempty"`
	// Detail is the first difference, or why the query could not be run.
	Detail string `json:"detail,omitempty"`
	// Observed is the greatest error seen, and Promised its bound, both of ErrorKind.
	Observed  float64 `json:"observed_error"`
	Promised  float64 `json:"promised_error"`
	ErrorKind string  `json:"error_kind,omitempty"`
}

// Saving sets what was measured against what the planner predicted.
type Saving struct {
	Before float64 `json:"before"`
	After  float64 `json:"after"`
	// Predicted is the share that the planner expected to save, if it says.
	Predicted *float64 `json:"predicted_saving,omitempty"`
}

// Measured is the share saved.
func (s Saving) Measured() float64 { return recording.Saved(s.Before, s.After) }

// Effect is how far results are from the original ones under some condition.
type Effect struct {
	Condition string `json:"condition"`
	// Queries counts those that ever differed; Share is that of their evaluations that did.
	Queries int     `json:"queries"`
	Share   float64 `json:"share_of_evaluations"`
	// Error is the mean relative error of those queries' values.
	Error float64 `json:"mean_error"`
}

// Count is the number of checks with one of these outcomes.
func (r *Report) Count(outcomes ...Outcome) (n int) {
	for _, c := range r.Checks {
		if slices.Contains(outcomes, c.Outcome) {
			n++
		}
	}
	return n
}

// Write writes the report for a person.
func (r *Report) Write(w io.Writer) {
	fmt.Fprintf(w, "Data: %s\n\n", r.Data)
	shown := false
	for _, c := range r.Checks {
		untouched := r.Realizer == "rules" && !c.Rewritten
		if c.Outcome == Same || untouched && c.Outcome != Wrong {
			continue
		}
		shown = true
		fmt.Fprintf(w, "%-13s  %s (%s)\n", strings.ReplaceAll(string(c.Outcome), "_", " "),
			strings.Join(strings.Fields(c.Name), " "), c.Place)
		switch {
		case c.Promised > 0 && c.Outcome != NotExercised:
			fmt.Fprintf(w, "%15s%s error %s observed, %s promised\n", "", c.ErrorKind, percent(c.Observed),
				percent(c.Promised))
		case c.Outcome == Approximate:
			fmt.Fprintf(w, "%15s%s error %s observed\n", "", c.ErrorKind, percent(c.Observed))
		}
		if c.Detail != "" {
			fmt.Fprintf(w, "%15s%s\n", "", c.Detail)
		}
	}
	if shown {
		fmt.Fprintln(w)
	}
	fmt.Fprintf(w, "%d checked: %d the same, %d approximate, %d not exercised, %d wrong\n",
		len(r.Checks), r.Count(Same), r.Count(WithinBound, Approximate), r.Count(NotExercised), r.Count(Wrong))
	for _, e := range r.Effects {
		fmt.Fprintf(w, "%s: %d differ, in %s of their evaluations, by %s on average\n", e.Condition, e.Queries,
			percent(e.Share), percent(e.Error))
	}
	fmt.Fprintf(w, "\n%-16s %10s %10s %8s %10s\n", "per second", "before", "after", "saved", "predicted")
	r.Samples.write(w, "samples read", "%10.1f", 1)
	r.CPU.write(w, "CPU ms", "%10.4f", 1000)
	for _, note := range r.Notes {
		fmt.Fprintf(w, "Note: %s\n", note)
	}
}

func (s Saving) write(w io.Writer, name, number string, scale float64) {
	predicted := "-"
	if s.Predicted != nil {
		predicted = fmt.Sprintf("%.1f%%", 100**s.Predicted)
	}
	fmt.Fprintf(w, "%-16s "+number+" "+number+" %7.1f%% %10s\n", name, s.Before*scale, s.After*scale,
		100*s.Measured(), predicted)
}

func percent(share float64) string { return human.Percent(share, 1) }
