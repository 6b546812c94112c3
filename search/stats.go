package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/coplan/coplan/internal/work"
)

// ErrWorkLimit is why a search stops under [WithWork].
var ErrWorkLimit = work.ErrLimit

// WithWork returns a context under which searches stop after so many units of counted work in all.
// With 0 there is no limit. Only one search at a time may run under it.
func WithWork(ctx context.Context, units float64) (context.Context, context.CancelFunc) {
	if units == 0 {
		return work.Limit(ctx, work.Endless)
	}
	return work.Limit(ctx, int64(min(units*work.Unit, work.Endless)))
}

// stopCause is why ctx has ended, as in Outcome.Stopped.
func stopCause(ctx context.Context) error {
	if errors.Is(context.Cause(ctx), ErrWorkLimit) {
		return ErrWorkLimit
	}
	return ctx.Err()
}

// Stats sum up what a search did.
type Stats struct {
	// Work is in units, each about a second of one core.
	Work float64
	// Workers are in the order of their first steps. PlanBy and BoundBy name the last that raised each.
	Workers         []WorkerStats
	PlanBy, BoundBy string
	// Solves counts the MILPs that a back end answered. Solver, Variables and Rows are of the largest.
	Solves, Variables, Rows int
	Solver                  string
	// Build and Solve are summed over threads.
	Build, Solve time.Duration
	// Warnings say what went wrong, and why the search stopped short.
	Warnings []string
	// Failure is the first error of a back end.
	Failure error
}

// WorkerStats is what one method of the search did.
type WorkerStats struct {
	Name  string  `json:"name"`
	Steps int     `json:"steps"`
	Work  float64 `json:"work"`
	// Plans counts the better plans that it found for a part.
	Plans int `json:"plans"`
	// CostGain is how far it lowered the cost, and BoundGain how far it raised the bound, in the objective's units.
	CostGain  float64 `json:"cost_gain"`
	BoundGain float64 `json:"bound_gain"`
}

func (st *Stats) worker(name string) *WorkerStats {
	k := slices.IndexFunc(st.Workers, func(w WorkerStats) bool { return w.Name == name })
	if k < 0 {
		k, st.Workers = len(st.Workers), append(st.Workers, WorkerStats{Name: name})
	}
	return &st.Workers[k]
}

// forgetBounds is for a search that starts again on other parts, whose bounds start from nothing.
func (st *Stats) forgetBounds() {
	for k := range st.Workers {
		st.Workers[k].BoundGain = 0
	}
}

// keepGains undoes the gains from now until its result is called, for a search in other units.
func (st *Stats) keepGains() (restore func()) {
	before := Stats{Workers: slices.Clone(st.Workers)}
	return func() {
		for k, w := range st.Workers {
			was := before.worker(w.Name)
			st.Workers[k].CostGain, st.Workers[k].BoundGain = was.CostGain, was.BoundGain
		}
	}
}

// building counts the time until its result is called.
func (st *Stats) building() (done func()) {
	start := time.Now()
	return func() { st.Build += time.Since(start) }
}

// warn notes something once.
func (st *Stats) warn(text string) {
	if !slices.Contains(st.Warnings, text) {
		st.Warnings = append(st.Warnings, text)
	}
}

// fail notes the first failure of each back end.
func (st *Stats) fail(solver string, err error) {
	st.Failure = cmp.Or(st.Failure, err)
	prefix := "the solver " + solver + " failed"
	if !slices.ContainsFunc(st.Warnings, func(w string) bool { return strings.HasPrefix(w, prefix) }) {
		st.Warnings = append(st.Warnings, fmt.Sprintf("%s, and the search went on without its answer: %v", prefix, err))
	}
}

// addSolves counts those of another search, or of one model.
func (st *Stats) addSolves(other *Stats) {
	st.Solves += other.Solves
	if other.Solves > 0 && other.Variables >= st.Variables {
		st.Variables, st.Rows, st.Solver = other.Variables, other.Rows, other.Solver
	}
	st.Failure = cmp.Or(st.Failure, other.Failure)
	for _, text := range other.Warnings {
		st.warn(text)
	}
}
