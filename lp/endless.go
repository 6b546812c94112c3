package lp

// Branching on a wide integer variable can go on for ever, even among four variables: CBC
// never sees that 6x + 10y − 14z − 2w cannot be 1. So on a small model with such a variable,
// the back end is stopped once to let the built-in search try, and goes on only if that fails too.
const (
	smallNonzeros = 1000
	wideNodes     = 2000
)

// mayNeverEnd reports whether such a stop is called for. A node limit or Params are the caller's own say.
func (j *job) mayNeverEnd(p *Problem, opts Options) bool {
	if j.features.Trusted || !j.features.NodeLimit || opts.NodeLimit > 0 || len(opts.Params) > 0 || len(p.Value) > smallNonzeros {
		return false
	}
	for v, integer := range p.Integer {
		if integer && p.Upper[v]-p.Lower[v] > wideRange {
			return true
		}
	}
	return false
}

// attempt gets the back end's checked answer to a scaled problem, with that stop if need be.
func (j *job) attempt(p *Problem, opts Options) (*Result, error) {
	if !j.mayNeverEnd(p, opts) {
		return j.attemptOnce(p, opts)
	}
	opts.NodeLimit = wideNodes
	first, err := j.attemptOnce(p, opts)
	if err != nil || first.Status != OtherLimit {
		return first, err
	}
	first.Status = Inexact
	if first = j.confirm(p, opts, first, thorough); first.Status != Inexact {
		return first, nil
	}
	opts.NodeLimit, opts.Start = 0, first.Point
	res, err := j.attemptOnce(p, opts)
	if err == nil && !res.Status.isFinal() {
		if res.Bound = max(res.Bound, first.Bound); res.HasPoint() {
			res.Bound = min(res.Bound, res.Objective)
		}
	}
	return res, err
}
