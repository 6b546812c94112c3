// Package cputime measures the processor time of this process, which other
// programs on the machine disturb less than they do the clock.
package cputime

import "time"

// Of returns the time that all threads spent while f ran.
func Of(f func()) time.Duration {
	start := used()
	f()
	return used() - start
}
