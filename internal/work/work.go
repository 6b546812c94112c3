// Package work counts effort, so that a search need never look at a clock.
//
// An algorithm says what it has done by calling [Spend] with its context. That may end the
// context, under a [Limit], or pause the algorithm, in a [Task]. Either happens at the same
// place in every run. Only one goroutine at a time may spend from a context.
package work

import (
	"context"
	"errors"
	"math"
)

// Unit is the ticks in a unit of work. A tick is about a nanosecond of one core.
const Unit = 1e9

// ErrLimit is the cause of a context that has ended for its limit.
var ErrLimit = errors.New("the work limit was reached")

// meter counts the ticks spent under one context.
type meter struct {
	spent, quota int64
	// exhausted is called by each Spend that reaches the quota.
	exhausted func()
	// outer also counts them, or is nil.
	outer *meter
	// task is set if the quota is that of a step, and no limit.
	task bool
}

type meterKey struct{}

func meterOf(ctx context.Context) *meter {
	m, _ := ctx.Value(meterKey{}).(*meter)
	return m
}

// Spend counts some ticks, and returns the context's error.
func Spend[N int | int64](ctx context.Context, ticks N) error {
	for m := meterOf(ctx); m != nil; m = m.outer {
		if m.spent += int64(ticks); m.spent >= m.quota {
			m.exhausted()
		}
	}
	return ctx.Err()
}

// Owe counts some ticks, but leaves pausing or ending to the next [Spend]. It is for
// work whose result is still to be handed over.
func Owe[N int | int64](ctx context.Context, ticks N) {
	for m := meterOf(ctx); m != nil; m = m.outer {
		m.spent += int64(ticks)
	}
}

// Limit returns a context that ends, with the cause [ErrLimit], once some ticks are spent under it.
func Limit(ctx context.Context, ticks int64) (context.Context, context.CancelFunc) {
	inner, cancel := context.WithCancelCause(ctx)
	m := &meter{quota: ticks, exhausted: func() { cancel(ErrLimit) }, outer: meterOf(ctx)}
	return context.WithValue(inner, meterKey{}, m), func() { cancel(nil) }
}

// Endless is the limit that is none.
const Endless = math.MaxInt64 / 4

// Left is how many ticks the limits of a context still allow. It is [Endless] if there are none.
func Left(ctx context.Context) int64 {
	left := int64(Endless)
	for m := meterOf(ctx); m != nil && !m.task; m = m.outer {
		if m.quota < Endless {
			left = min(left, m.quota-m.spent)
		}
	}
	return left
}

// Spent is the ticks counted by the innermost limit or task of a context.
func Spent(ctx context.Context) int64 {
	if m := meterOf(ctx); m != nil {
		return m.spent
	}
	return 0
}

// Counter gathers small amounts of effort, for a loop that is too hot to spend each.
type Counter struct{ Effort, charged int }

// Charge spends the effort since the last call, at some ticks each, and reports whether to go on.
func (c *Counter) Charge(ctx context.Context, ticks int) bool {
	effort := c.Effort - c.charged
	c.charged = c.Effort
	return Spend(ctx, effort*ticks) == nil
}
