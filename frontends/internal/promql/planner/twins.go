package planner

import (
	"slices"

	"github.com/coplan/coplan/memo"
)

// reach walks all that a query can use. It calls visit for each input of each
// such candidate, with a nil reader for the query's output.
func (q *query) reach(visit func(reader *group, in input)) {
	seen := map[*candidate]bool{}
	var walk func(reader *group, in input)
	walk = func(reader *group, in input) {
		visit(reader, in)
		for _, c := range in.producers() {
			if !seen[c] && c.usableBy(q.index) {
				seen[c] = true
				for _, below := range c.inputs {
					walk(in.group, below)
				}
			}
		}
	}
	walk(nil, input{group: q.root.group})
}

func (in input) producers() []*candidate {
	if in.from != nil {
		return in.from
	}
	return in.group.candidates
}

// demand is what the queries of one schedule could want of a group.
type demand struct {
	users queries
	// reader is the last group that reads it; forks is set if there are several
	// readers, outputs included.
	reader *group
	forks  bool
	// window spans those of the readers.
	window memo.Window
}

// addTwins offers to keep a result for the length of an evaluation, wherever the
// paths of two queries on one schedule meet. Below a group with one reader it is
// no use: keeping that reader's result saves more.
func (b *builder) addTwins() {
	var batches buckets[int, *query]
	for _, q := range b.queries {
		batches.add(q.batch, q)
	}
	for _, batch := range batches.all {
		var groups []*group
		demands := map[*group]*demand{}
		for _, q := range batch {
			if b.stopped() {
				return
			}
			q.reach(func(reader *group, in input) {
				d := demands[in.group]
				if d == nil {
					d = &demand{reader: reader}
					demands[in.group], groups = d, append(groups, in.group)
				}
				d.users = d.users.with(q.index)
				d.forks = d.forks || reader == nil || reader != d.reader
				if in.window != nil {
					d.window = d.window.Union(*in.window)
				}
			})
		}
		for _, g := range groups {
			if d := demands[g]; d.forks && len(d.users) > 1 && !b.stopped() {
				b.addTwinsOf(g, d, batch[0])
			}
		}
	}
}

func (b *builder) addTwinsOf(g *group, d *demand, first *query) {
	for _, c := range g.candidates {
		users := d.users.where(c.usableBy)
		constant := len(c.inputs) == 0 && c.Scan == nil
		if len(users) < 2 || constant || c.Shareable() || c.Timing == memo.AtIngestion {
			continue
		}
		twin := &candidate{Candidate: c.Candidate, op: c.op, inputs: slices.Clone(c.inputs), only: users, enforced: true}
		twin.ID, twin.Keep = b.unique(c.ID+"/shared"+first.batchSuffix()), memo.KeepEvaluation
		twin.Readers.MinimumQueries = 2
		keep := g.rows * b.costs.Operations.KeepRow
		twin.Usage.CPUOps = tidy(c.Usage.CPUOps + keep)
		twin.Usage.LatencyMS = tidy(c.Usage.LatencyMS + keep*msPerOp)
		twin.Usage.StateBytes = tidy(max(c.bytes, g.bytes+g.bytesPerMS*float64(d.window.WidthMS)))
		c.twins = append(c.twins, twin)
		b.candidates++
	}
}
