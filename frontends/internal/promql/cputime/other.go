//go:build !unix

package cputime

import "time"

var started = time.Now()

// used falls back on the clock.
func used() time.Duration { return time.Since(started) }
