package lp

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"math"
	"slices"
)

// DefaultGap is the relative gap of a solve that asks for none.
const DefaultGap = 1e-6

// ErrBadParam is wrapped when a back end does not know a name in
// [Options.Params], refuses its value, or would solve another problem under it.
var ErrBadParam = errors.New("bad solver option")

// Options steer one solve. The deadline comes with the context.
type Options struct {
	// Gap is the relative gap at which a point counts as optimal; 0 means DefaultGap.
	Gap float64
	// Threads is how many threads the back end may use; 0 means 1.
	Threads int
	// Start is a warm start. Unset values are filled in by [Problem.Complete].
	// An infeasible start is ignored; a feasible one is returned unless the back
	// end finds better.
	Start Point
	// Relax solves the LP relaxation.
	Relax bool
	// Progress, if set, hears of better points and bounds: one call at a time,
	// and none after the solve returns.
	Progress func(Progress)
	// Checkpoint, if set, is called as the work mounts, at places that depend only
	// on the model and the options, with the point if that is new since the last
	// call. The solve waits for it, and no wait changes the answer unless the
	// context ends. False stops the solve with the status [OtherLimit].
	//
	// It runs on the goroutine that called [Solve], so it must return once the
	// context has ended. The solver's thread or process does not wait for that.
	Checkpoint func(Progress) bool
	// Logger, if set, gets debug messages.
	Logger *slog.Logger

	// AbsGap is a distance between objective and bound at which a point counts as
	// optimal, whatever Gap says.
	AbsGap float64
	// NodeLimit ends branch and bound after about that many nodes, with the status
	// [OtherLimit]; 0 means no limit.
	NodeLimit int
	// Seed varies the solver's random choices; 0 leaves its default.
	Seed int
	// NoPresolve turns the solver's presolve off.
	NoPresolve bool
	// Log, if set, gets the solver's own log, in which the objective is scaled:
	// one write at a time, and none after the solve returns.
	Log io.Writer
	// Params are the back end's own options, by name. They override the rest.
	Params map[string]string
}

// withDefaults checks the options, and fills in those left at 0.
func (o Options) withDefaults(solver Solver) (Options, error) {
	switch {
	case !(o.Gap >= 0) || !finite(o.Gap) || o.Threads < 0:
		return o, fmt.Errorf("gap %g and threads %d must be finite and not negative", o.Gap, o.Threads)
	case !(o.AbsGap >= 0) || !finite(o.AbsGap):
		return o, fmt.Errorf("the absolute gap %g must be finite and not negative", o.AbsGap)
	case o.NodeLimit < 0 || o.Seed < 0 || o.Seed > math.MaxInt32:
		return o, fmt.Errorf("node limit %d and seed %d must not be negative, and the seed under 2³¹", o.NodeLimit, o.Seed)
	case len(o.Params) > 0 && !FeaturesOf(solver).Params:
		name := slices.Min(slices.Collect(maps.Keys(o.Params)))
		return o, fmt.Errorf("%s: %w %q: it has no options of its own", solver.Name(), ErrBadParam, name)
	}
	o.Gap = cmp.Or(o.Gap, DefaultGap)
	o.Threads = max(o.Threads, 1)
	o.NodeLimit = min(o.NodeLimit, math.MaxInt32)
	return o, nil
}

// Features are what a back end does beyond solving. It ignores an option that
// it lacks, except that Params are then refused.
type Features struct {
	// Duals says that an optimal linear program comes with duals and reduced costs.
	Duals bool
	// Names says that it shows names to people, as an exporter does. Builders of
	// large models spell out full names only for such a back end.
	Names bool
	// Trusted says that [Solve] is to take its word, and confirm nothing. The
	// built-in solver has it, since that is what confirms the others.
	Trusted bool
	// These say that it honours the options of the same names.
	NodeLimit, Seed, Log, Params, Checkpoint bool
}

// Describer is a [Solver] that says what it can do.
type Describer interface {
	Features() Features
}

// FeaturesOf returns what a back end says it can do: nothing, if it is no [Describer].
func FeaturesOf(solver Solver) Features {
	if d, ok := solver.(Describer); ok {
		return d.Features()
	}
	return Features{}
}
