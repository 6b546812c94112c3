package memogen

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/coplan/coplan/memo"
)

type randomMemo struct {
	*rand.Rand
	memo.Memo
	outputs []string
	// rules is how often a limit or reader constraint appears, from 0 to 1.
	rules float64
}

// Random returns a memo small enough to enumerate, which uses every key of the
// format. Many have twins, near copies and ties, to try the reductions; about
// one in four is infeasible.
func Random(seed uint64) *memo.Memo {
	r := &randomMemo{Rand: rand.New(rand.NewPCG(seed, 3))}
	r.rules = pick(r.Rand, 0, 0.3, 1)
	r.Prices = memo.Prices{CPUOp: 1e-14, ScannedByte: 1e-15, MemoryByteSecond: pick(r.Rand, 0, 1e-15, 1e-13), DiskByteSecond: 1e-16, Request: 1e-7}
	r.Sources = []memo.Source{{ID: "a", BytesPerSecond: r.amount(1e3)}, {ID: "b", BytesPerSecond: r.amount(1e4), Storage: memo.Disk}}
	r.Queries = make([]memo.Query, 1+r.IntN(4))
	for q := range r.Queries {
		for o := range pick(r.Rand, 1, 1, 1, 2) {
			r.outputs = append(r.outputs, fmt.Sprintf("q%do%d", q, o))
			r.Queries[q].Outputs = append(r.Queries[q].Outputs, memo.Output{ID: r.outputs[len(r.outputs)-1]})
		}
	}
	streams := r.IntN(3)
	for g := range streams + 2 + r.IntN(4) {
		r.addGroup(g, g < streams)
	}
	for q := range r.Queries {
		r.fillQuery(q, streams)
	}
	return must(&r.Memo, r.Validate())
}

func (r *randomMemo) chance(p float64) bool { return r.Float64() < p }

// amount is within a factor of 30 of typical, and now and then exactly that or 0.
func (r *randomMemo) amount(typical float64) float64 {
	return typical * pick(r.Rand, 0, 1, math.Pow(30, 2*r.Float64()-1), math.Pow(30, 2*r.Float64()-1), math.Pow(3, 2*r.Float64()-1))
}

func (r *randomMemo) addGroup(g int, stream bool) {
	group := memo.Group{ID: fmt.Sprint("g", g)}
	if r.chance(0.7) {
		group.Facts = []string{"non_negative"}
	}
	for len(group.Candidates) < 1+r.IntN(3) {
		c := r.candidate(g, stream)
		group.Candidates = append(group.Candidates, c)
		if c.Usage.CPUOps *= pick(r.Rand, 1, 1.1); r.chance(0.4) && c.Timing != memo.AtIngestion && !c.Shareable() {
			c.Keep, c.Usage.StateBytes, c.Readers.MinimumQueries = memo.KeepEvaluation, r.amount(1e4), pick(r.Rand, 0, 2, 2, 3)
			group.Candidates = append(group.Candidates, c)
		} else if r.chance(0.2) {
			group.Candidates = append(group.Candidates, c)
		}
	}
	for i := range group.Candidates {
		group.Candidates[i].ID = fmt.Sprintf("g%dc%d", g, i)
	}
	r.Groups = append(r.Groups, group)
}

func (r *randomMemo) candidate(g int, stream bool) memo.Candidate {
	c := memo.Candidate{Usage: memo.Usage{CPUOps: r.amount(1e5), ScannedBytes: r.amount(1e5), LatencyMS: r.amount(20), WorkingBytes: r.amount(1e5), Requests: r.amount(1)}}
	c.Keep = pick(r.Rand, memo.KeepNone, "", "", memo.KeepEvaluation, memo.KeepAlways)
	if stream || r.chance(0.2) {
		c.Timing, c.Keep = memo.AtIngestion, memo.KeepAlways
		if stream && r.chance(0.75) {
			c.Keep = memo.KeepNone
		}
	}
	r.keepState(&c)
	if !c.Stateless() && r.chance(0.25*r.rules) {
		c.Error = &memo.Error{Kind: pick(r.Rand, "rank", memo.Relative), Bound: pick(r.Rand, 0.01, 0.02, 0.04), FailureProbability: pick(r.Rand, 0, 0.004)}
	}
	if r.chance(0.1 * r.rules) {
		c.Readers.AllowedOutputs = slices.DeleteFunc(slices.Clone(r.outputs), func(string) bool { return r.chance(0.3) })
	}
	if r.chance(0.15 * r.rules) {
		c.Readers.IncompatibleOutputs = [][2]string{{pick(r.Rand, r.outputs...), pick(r.Rand, r.outputs...)}}
	}
	for range pick(r.Rand, 0, 1, 1, 1, 2, 2, 3) {
		if g == 0 {
			break
		}
		below := r.Groups[g-1-r.IntN(min(g, 4))]
		if slices.ContainsFunc(below.Candidates, func(p memo.Candidate) bool { return c.MayRead(&p) }) || r.chance(0.05) {
			c.Inputs = append(c.Inputs, r.input(&c, below))
		}
	}
	if len(c.Inputs) == 0 && c.Timing != memo.AtIngestion && c.Keep != memo.KeepAlways && r.chance(0.7) {
		c.Scan = &memo.Scan{Source: pick(r.Rand, "a", "b"), CPUOpsPerS: r.amount(1e4), ScannedBytesPerS: r.amount(1e4), LatencyMSPerS: r.amount(0.5)}
	}
	return c
}

func (r *randomMemo) keepState(c *memo.Candidate) {
	if !c.Shareable() {
		return
	}
	c.Usage.StateBytes, c.Readers.HighestShared = r.amount(1e5), r.chance(0.25*r.rules)
	if r.chance(0.25 * r.rules) {
		c.Readers.MinimumQueries = 1 + r.IntN(3)
	}
	if c.Keep == memo.KeepAlways {
		if c.Usage.DiskBytes = r.amount(1e5); r.chance(0.5) {
			c.Panes = &memo.Panes{WidthMS: pick[int64](r.Rand, 7000, 10000), BytesPerPane: r.amount(1e4)}
		}
	}
	if c.View() {
		if c.CompactionMS = r.amount(10); r.chance(0.8) {
			c.Refresh = &memo.Refresh{WidthMS: pick[int64](r.Rand, 10000, 10000, 60000), PhaseMS: pick[int64](r.Rand, 0, 0, 60000, 5000)}
		}
	}
}

func (r *randomMemo) input(reader *memo.Candidate, g memo.Group) memo.Input {
	in := memo.Input{Group: g.ID, Window: &memo.Window{OffsetMS: pick[int64](r.Rand, 0, 0, 30000, 120000), WidthMS: pick[int64](r.Rand, 10000, 60000, 300000)}}
	if r.chance(0.2 * r.rules) {
		in.From = []string{}
		for _, p := range g.Candidates {
			if reader.MayRead(&p) && r.chance(0.75) {
				in.From = append(in.From, p.ID)
			}
		}
	}
	if r.chance(0.1 * r.rules) {
		in.Unbounded = []string{pick(r.Rand, "rank", memo.Relative)}
	}
	if r.chance(0.1 * r.rules) {
		in.Needs = []string{"non_negative"}
	}
	return in
}

func (r *randomMemo) fillQuery(i, streams int) {
	q := &r.Queries[i]
	q.ID = fmt.Sprint("q", i)
	q.Schedule = pick(r.Rand,
		memo.Schedule{EveryMS: 10000}, memo.Schedule{EveryMS: 10000}, memo.Schedule{EveryMS: 10000, PhaseMS: 20000}, memo.Schedule{EveryMS: 1000, PhaseMS: 500},
		memo.Schedule{EveryMS: 60000, StepMS: 15000, SpanMS: pick[int64](r.Rand, 0, 60000, 100000)}, memo.PerSecond(r.amount(0.2)), memo.Times(r.amount(500)))
	if r.chance(0.5 * r.rules) {
		limit := 40 * math.Pow(20, r.Float64())
		q.MaxLatencyMS = &limit
	}
	if r.chance(0.8) {
		q.Accuracy = &memo.Accuracy{MaxError: pick(r.Rand, 0.02, 0.04, 0.1), FailureProbability: 0.01}
	}
	for o := range q.Outputs {
		q.Outputs[o].Input = r.input(nil, r.Groups[len(r.Groups)-1-r.IntN(min(3, len(r.Groups)-streams))])
	}
}
