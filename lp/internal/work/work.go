// Package work counts the effort of a solve, and says when it must stop.
package work

import "context"

// Step is a kind of step of the built-in solver, as the nanoseconds that one takes.
type Step int64

// The steps are fitted to CPU time, over models of 10 to 200,000 entries.
const (
	Read     Step = 2    // an entry, in order
	Update   Step = 6    // an entry of a sparse vector
	Visit    Step = 14   // an entry that takes a test or a jump
	Reduce   Step = 65   // an entry, in presolve or a factorization
	Allocate Step = 100  // an entry of a new copy of the problem
	Pivot    Step = 400  // apart from the entries that it touches
	Solve    Step = 6000 // a relaxation, apart from its pivots
)

// interval is the work between two checkpoints.
const interval = 1_000_000

// Meter counts the steps of one solve. Nothing but the end of its context depends on the clock.
type Meter struct {
	ctx        context.Context
	checkpoint func() bool
	// spent and next are in nanoseconds of work.
	spent, next int64
	refused     bool
}

// NewMeter returns a meter that stops when ctx ends, or when checkpoint returns
// false. It calls checkpoint, unless that is nil, about every millisecond of work.
func NewMeter(ctx context.Context, checkpoint func() bool) *Meter {
	return &Meter{ctx: ctx, checkpoint: checkpoint, next: interval}
}

// Add counts steps of one kind.
func (m *Meter) Add(steps int, kind Step) { m.spent += int64(steps) * int64(kind) }

// Seconds is the work so far.
func (m *Meter) Seconds() float64 { return float64(m.spent) / 1e9 }

// Stopped calls the checkpoint if one is due, and reports whether the solve must stop.
func (m *Meter) Stopped() bool {
	if m.spent >= m.next && m.checkpoint != nil && !m.refused {
		m.next = m.spent + interval
		m.refused = !m.checkpoint()
	}
	return m.refused || m.ctx.Err() != nil
}
