package work

// Rates turn the counts that an outside solver gives into work. They are in
// nanoseconds, fitted to CPU time over models of 10 to 200,000 entries.
type Rates struct {
	// Start is what any solve takes, and Entry what each variable, row and nonzero adds to that.
	Start, Entry float64
	// Step is what a simplex iteration or a node takes, and StepEntry what each entry adds to that.
	Step, StepEntry float64
}

// Seconds is the work of so many iterations and nodes on a problem of so many entries.
func (r Rates) Seconds(entries int, steps int64) float64 {
	size := float64(entries)
	return (r.Start + r.Entry*size + float64(steps)*(r.Step+r.StepEntry*size)) / 1e9
}
