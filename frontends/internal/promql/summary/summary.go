// Package summary holds the states that plans keep in place of samples: exact
// sums, counts, extremes and counters, and sketches.
package summary

import (
	"errors"
	"fmt"
	"math"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/coplan/coplan/frontends/internal/promql/memstore"
	"github.com/coplan/coplan/frontends/internal/promql/planner"
)

// State summarizes float samples.
type State interface {
	// Add takes points of one series, in time order and with no staleness marker.
	Add(series labels.Labels, points []memstore.Point) error
	// Merge takes in a state of the same family and size, and leaves it as it is.
	// A counter's must be later in time.
	Merge(other State) error
}

// Exact is a state that gives a range function's value.
type Exact interface {
	State
	// Value is that of the function over the window (from, to], if it has one.
	Value(function string, from, to int64) (float64, bool)
}

// New returns an empty state.
func New(spec planner.State) (State, error) {
	switch spec.Family {
	case planner.Sum, planner.Count:
		return &sum{counts: spec.Family == planner.Count}, nil
	case planner.Min, planner.Max:
		return &extreme{value: math.NaN(), max: spec.Family == planner.Max}, nil
	case planner.Counter:
		return &counter{}, nil
	case planner.KLL:
		return newKLL(spec.K)
	case planner.DDSketch:
		return newDDSketch(spec.Alpha)
	case planner.CountMin:
		return newTop(spec)
	}
	return nil, fmt.Errorf("there is no state %q", spec.Family)
}

var errMismatch = errors.New("states of different families cannot be merged")
