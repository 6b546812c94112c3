package search

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/coplan/coplan/internal/par"
	"github.com/coplan/coplan/internal/work"
)

// progress is what the scheduler knows of a part.
type progress struct {
	// jobs is by worker, and nil for one that has not applied yet.
	jobs []*job
	// clock is the pass of the job that last came first.
	clock float64
	// spent is the work of its steps, and proving that of the open-ended ones.
	spent, proving int64
	// gainedAt is the work at which the gap was last well below lastGap.
	gainedAt int64
	lastGap  float64
	givenUp  bool
}

// standing is what the scheduler knows of a job. Jobs take turns by stride scheduling: the
// one of least pass goes next, and a step adds its work to that, divided by the job's weight.
type standing struct {
	pass, weight float64
	// gain and window are running sums, of the logarithm of the gap's fall and of the work.
	gain, window float64
	// slight is what it has gained in its fruitless steps.
	slight float64
	// ownGap is between the part's cost and the job's own bound.
	ownGap float64
	// worked is its work, and fruitless the part of that since it last gained.
	worked, fruitless int64
	// overruns has how far its last two steps went past their quotas.
	overruns [2]int64
	ended    bool
}

// step is one turn of a job.
type step struct {
	*job
	// lanes is the number of threads that it is scheduled for. ticks is what it spent, if it ran.
	lanes        int
	quota, ticks int64
	took         time.Duration
}

// schedule runs batches of steps until no part needs work.
func (s *search) schedule(ctx context.Context) error {
	defer func() { stopJobs(s.parts...) }()
	for s.sumUp(); s.Enough == nil || !s.Enough(s.cost, s.bound); {
		if wake, err := s.watchLimits(ctx); wake || err != nil {
			return err
		}
		if s.plans != nil && overMemoryLimit() {
			s.stats.warn("the search stopped at the memory limit; raise GOMEMLIMIT")
			break
		}
		batch := s.nextBatch(ctx)
		if len(batch) == 0 {
			break
		}
		_ = par.For(ctx, len(batch), func(i int) { batch[i].run(ctx) }) // spend reports ctx's end
		var ticks int64
		for i := range batch {
			ticks += batch[i].ticks
			if err := s.merge(&batch[i]); err != nil && !errors.Is(err, ctx.Err()) {
				return err
			}
		}
		s.replaceParts()
		s.sumUp()
		if err := s.spend(ctx, ticks); err != nil {
			return err
		}
	}
	return nil
}

func (s *search) spend(ctx context.Context, ticks int64) error {
	s.spent += ticks
	s.stats.Work += float64(ticks) / work.Unit
	return work.Spend(ctx, ticks)
}

// nextBatch gives a step to the first job of each open part at the earliest priority. Lanes
// that are left go to further jobs, or to a parallel one that is still ahead of those.
func (s *search) nextBatch(ctx context.Context) (batch []step) {
	// Until then, the number of threads does not change the result.
	lanes := firstLanes
	if s.spent >= work.Unit {
		lanes = s.Threads
	}
	if s.left = work.Left(ctx); s.outer != nil {
		s.left = min(s.left, s.outer.left)
	}
	_, timed := ctx.Deadline()
	waiting := slices.DeleteFunc(s.openParts(), func(p *part) bool { return !timed && !s.limited() && s.givesUp(p) })
	// The largest go first, to end together.
	slices.SortStableFunc(waiting, func(a, b *part) int { return b.edges - a.edges })
	quantum := min(max(s.spent/stepsSoFar, shortestStep), longestStep)
	used := 0
	for priority := planning; priority <= improving && used < lanes; priority++ {
		var others []*job
		waiting = slices.DeleteFunc(waiting, func(p *part) bool {
			jobs := s.readyJobs(p, priority)
			if len(jobs) > 0 {
				batch, others = append(batch, step{job: jobs[0], lanes: 1}), append(others, jobs[1:]...)
				p.clock = jobs[0].pass
				used++
			}
			return len(jobs) > 0
		})
		if len(batch) > 0 && priority < improving {
			quantum = longestStep
		}
		for used < lanes && fillLane(&batch, &others, quantum) {
			used++
		}
	}
	setQuotas(batch, quantum, max(shortestStep, s.left/int64(used+1)))
	return batch
}

// setQuotas gives each lane a quantum, but no more than most. A job that cannot pause so soon makes
// the batch longer, and the others work on instead of waiting for it.
func setQuotas(batch []step, quantum, most int64) {
	heaviest, stretch := 0.0, int64(0)
	for _, st := range batch {
		heaviest, stretch = max(heaviest, st.weight), max(stretch, st.overrun())
	}
	for i, st := range batch {
		ticks := min(quantum+min(stretch-st.overrun(), longestStretch), most)
		// Counted work is only roughly time, so the lighter jobs get less, and seldom keep the heaviest waiting.
		batch[i].quota = int64(float64(ticks) * float64(st.lanes) * max(math.Sqrt(st.weight/heaviest), lighterStep))
	}
}

// overrun is how far each lane of a step is expected to go past its quota. One long step may be only a set-up.
func (st *step) overrun() int64 { return min(st.overruns[0], st.overruns[1]) / int64(st.lanes) }

// fillLane gives a lane to whichever job is furthest ahead, and reports whether there was one.
func fillLane(batch *[]step, others *[]*job, quantum int64) bool {
	wider, next, least := -1, -1, math.Inf(1)
	for i, st := range *batch {
		if lag := st.pass - st.part.clock + float64(quantum)*float64(st.lanes)/st.weight; st.parallel && lag < least {
			wider, least = i, lag
		}
	}
	for i, j := range *others {
		if lag := j.pass - j.part.clock; lag < least {
			next, least = i, lag
		}
	}
	switch {
	case next >= 0:
		*batch = append(*batch, step{job: (*others)[next], lanes: 1})
		*others = slices.Delete(*others, next, next+1)
	case wider >= 0:
		(*batch)[wider].lanes++
	}
	return max(next, wider) >= 0
}

// readyJobs returns a part's jobs of some priority that apply now, in the order of their passes.
func (s *search) readyJobs(p *part, priority int) (ready []*job) {
	if p.jobs == nil {
		p.jobs = make([]*job, len(s.workers))
	}
	for k := range s.workers {
		e, j := &s.workers[k], p.jobs[k]
		if e.priority != priority || j != nil && j.ended {
			continue
		}
		share := s.shareOf(e, p)
		if share == 0 || j == nil && len(ready) > 0 && p.proving < e.delay+e.perEdge*int64(p.edges) {
			continue
		}
		if j == nil {
			j = &job{search: s, entry: e, part: p}
			p.jobs[k] = j
		}
		j.weight, j.pass = share*j.promise(), max(j.pass, p.clock)
		ready = append(ready, j)
	}
	slices.SortStableFunc(ready, func(a, b *job) int { return cmp.Compare(a.pass, b.pass) })
	return ready
}

// shareOf is a worker's share on a part, or 0 if it would pass the memory limit there.
func (s *search) shareOf(e *entry, p *part) float64 {
	if e.bytes > 0 && p.edges > s.memory.edges(e.bytes) {
		return 0
	}
	return e.share(p)
}

// promise is the factor of a job's share. It is greater for one that would gain much, at its recent rate, if
// the part's work were doubled and all went to it; and less for one whose own bound is far behind the part's, or that has long been fruitless.
func (j *job) promise() float64 {
	p := j.part
	promise := min(1+j.gain/(j.window+1)*float64(p.spent)/fairGain, mostWeight)
	if own := p.cost() - j.proven; j.proven > 0 && own > p.gap() {
		promise *= p.gap() / own
	}
	patience := float64(max(j.worked-j.fruitless, min(fruitlessPerEdge*int64(p.edges), work.Unit), 1))
	return max(promise*patience/(patience+float64(j.fruitless)), leastWeight)
}

// givesUp is for a search with no limit: it gives a part up if that has stopped gaining, and has no solver left to finish it.
func (s *search) givesUp(p *part) bool {
	if p.spent-p.gainedAt < max(p.spent/2, min(patience, patiencePerEdge*int64(p.edges))) || p.best == nil || p.edges == 0 {
		return false
	}
	for k, e := range s.workers {
		if e.proves && s.shareOf(&e, p) > 0 && (p.jobs[k] == nil || !p.jobs[k].ended) {
			return false
		}
	}
	p.givenUp = true
	stopJobs(p)
	s.stats.warn("no solver could finish a part of the memo, and its gap stopped closing; with a deadline or a work limit, the search would go on until then")
	return true
}

func (st *step) run(ctx context.Context) {
	j, start := st.job, time.Now()
	if j.task == nil {
		j.task = work.NewTask(ctx, func(ctx context.Context) error { return j.run(ctx, j) })
	}
	spent := j.task.Step(st.quota)
	j.overruns = [2]int64{max(0, spent-st.quota), j.overruns[0]}
	st.ticks = ticksPerStep + spent
	st.took = time.Since(start)
}

// merge puts the results of a step on the board, and returns its error.
func (s *search) merge(st *step) error {
	j, p := st.job, st.part
	if st.ticks == 0 {
		return nil // ctx ended before its turn
	}
	stats, before := s.stats.worker(j.name), p.gap()
	if j.found.Better(p.best) {
		if p.best != nil {
			stats.CostGain += p.cost() - j.found.Objective
		}
		p.best, s.stats.PlanBy = j.found, j.name
		stats.Plans++
	}
	if bound := min(j.proven, p.cost()); bound > p.bound {
		stats.BoundGain += bound - p.bound
		p.bound, s.stats.BoundBy = bound, j.name
	}
	stats.Steps++
	stats.Work += float64(st.ticks) / work.Unit
	s.stats.Build += j.modelling
	s.stats.Solve += st.took - j.modelling
	for _, change := range j.posts {
		change()
	}
	j.posts, j.modelling = nil, 0
	st.account(before)
	if p.gap() < before && len(s.parts) < loggedParts {
		s.Logger.Debug(j.name, "edges", p.edges, "cost", p.cost(), "gap", p.gap()/p.cost(), "work", float64(s.spent+st.ticks)/work.Unit)
	}
	done, err := j.task.Done()
	j.ended = done
	if done && p.closed() { // so that it starts again, if the part's share shrinks
		p.jobs[slices.Index(p.jobs, j)] = nil
	}
	return err
}

// account brings the standing of a step's job and part up to date. The gap was before.
func (st *step) account(before float64) {
	j, p := st.job, st.part
	gain, floor := 0.0, p.share*p.cost()/2
	if gap := max(p.gap(), floor); gap < before && !math.IsInf(before, 1) {
		gain = math.Log(before / max(gap, rounding*before))
	}
	// A bound that is still below the part's counts too, the more the nearer it is.
	own := p.cost() - j.proven
	if j.proven > 0 && own > p.gap() && own < j.ownGap {
		gain += math.Log(j.ownGap/own) * math.Pow(p.gap()/own, 2)
	}
	if j.proven > 0 {
		j.ownGap = own
	}
	j.worked, j.fruitless = j.worked+st.ticks, j.fruitless+st.ticks
	if j.slight += gain; j.slight > leastGain {
		j.fruitless, j.slight = 0, 0
	}
	kept := math.Exp(-float64(st.ticks) / (gainMemory * float64(j.worked)))
	j.gain, j.window = kept*j.gain+gain, kept*j.window+float64(st.ticks)
	j.pass += float64(st.ticks) / j.weight
	if p.spent += st.ticks; j.priority == improving {
		p.proving += st.ticks
	}
	if !(p.gap() >= (1-leastProgress)*p.lastGap) || p.lastGap == 0 {
		p.gainedAt, p.lastGap = p.spent, p.gap()
	}
}

// replaceParts puts successors in the places of their parts, and frees what a part holds once it is closed for good.
func (s *search) replaceParts() {
	var successors []*part
	s.parts = slices.DeleteFunc(s.parts, func(p *part) bool {
		if p.successors != nil || p.jobs != nil && p.best != nil && !p.gapAbove(s.Gap/2) && !s.keepTies {
			stopJobs(p)
			p.findings = findings{}
		}
		successors = append(successors, p.successors...)
		return p.successors != nil
	})
	s.parts = append(s.parts, successors...)
}

func stopJobs(parts ...*part) {
	for _, p := range parts {
		for _, j := range p.jobs {
			if j != nil && j.task != nil {
				j.task.Stop()
			}
		}
		p.jobs = nil
	}
}
