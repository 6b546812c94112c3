package space

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/memo"
)

// stage is how an operator is spread over workers.
type stage struct {
	workers int
	// batch is how many rows go between workers at a time; 0 for one worker.
	batch int
}

var batchSizes = []int{256, 8192}

// choice is what a candidate of the memo stands for.
type choice struct {
	*alt
	stage
}

// usage is what a takes as that stage. Small batches cost more hand-overs; large
// ones make the next stage wait for them to fill.
func (s stage) usage(a *alt) memo.Usage {
	w := a.work
	u := a.traits.Usage
	u.CPUOps = w.cpu
	u.ScannedBytes = w.scanned
	u.LatencyMS = w.latencyMS()
	u.WorkingBytes = w.memory
	if s.workers == 1 {
		return u
	}
	workers, batch := float64(s.workers), float64(s.batch)
	w.cpu = w.cpu*(1+contention*(workers-1)) + math.Ceil(a.Rows/batch)*nsBatch
	fill := min(1, batch*workers/a.Rows) / 2
	u.CPUOps = w.cpu + workers*nsWorkerStart
	u.LatencyMS = nsWorkerStart/1e6 + w.latencyMS()/workers*(1+fill)
	u.WorkingBytes += workers * batch * rowOverhead
	return u
}

// stages lists the ways to run a that no other beats in both work and latency.
func (p *planner) stages(a *alt, hurried bool) []stage {
	all := []stage{{workers: 1}}
	if !hurried || a.traits.Timing == memo.AtIngestion || a.Kind == Opaque || a.Kind == Limit {
		return all
	}
	for workers := 2; workers < 2*p.MaxWorkers; workers *= 2 {
		for _, batch := range batchSizes {
			all = append(all, stage{min(workers, p.MaxWorkers), batch})
		}
	}
	return lists.Drop(all, func(s stage) bool {
		u := s.usage(a)
		return slices.ContainsFunc(all, func(other stage) bool {
			o := other.usage(a)
			return o.CPUOps < u.CPUOps && o.LatencyMS <= u.LatencyMS
		})
	})
}

// emitter writes the groups that queries reach.
type emitter struct {
	*planner
	*Space
	taken Names
}

func (e *emitter) emit(owners []*owner) {
	for _, o := range owners {
		if o.query.MaxLatency > 0 {
			o.root.hurry()
		}
	}
	for _, o := range owners {
		q := o.query
		query := memo.Query{ID: q.ID, Schedule: q.Schedule, Accuracy: q.Accuracy}
		if !q.Confidential {
			query.Label = short(q.Text)
		}
		query.Outputs = []memo.Output{{ID: q.ID + ".out", Input: e.input(o.root)}}
		if ms := float64(q.MaxLatency) / float64(time.Millisecond); ms > 0 {
			query.MaxLatencyMS = &ms
		}
		e.Memo.Queries = append(e.Memo.Queries, query)
	}
}

func (g *group) hurry() {
	if g.hurried {
		return
	}
	g.hurried = true
	for _, a := range g.alts {
		for _, in := range a.inputs {
			in.hurry()
		}
	}
}

func (e *emitter) input(g *group) memo.Input {
	if g.id == "" {
		e.write(g)
	}
	in := memo.Input{Group: g.id}
	if g.node.windowMS > 0 {
		in.Window = &memo.Window{WidthMS: g.node.windowMS}
	}
	return in
}

func (e *emitter) write(g *group) {
	inputs := make([][]memo.Input, len(g.alts))
	for i, a := range g.alts {
		for _, from := range a.inputs {
			in := e.input(from)
			in.Window = cmp.Or(a.window, in.Window)
			inputs[i] = append(inputs[i], in)
		}
	}
	out := memo.Group{ID: e.taken.Unique(e.groupID(g)), Label: g.node.label}
	if len(g.order) > 0 {
		out.Label += ", sorted by " + sortedBy(g.order)
	}
	for i, a := range g.alts {
		id := e.taken.Unique(out.ID + "/" + e.altName(a))
		for _, s := range e.stages(a, g.hurried) {
			c := a.traits
			c.ID, c.Label, c.Inputs, c.Usage = id, a.Label, inputs[i], s.usage(a)
			if s.workers > 1 {
				c.ID += fmt.Sprintf("/%dx%d", s.workers, s.batch)
				c.Label += fmt.Sprintf(" (%d workers, batches of %d)", s.workers, s.batch)
			}
			out.Candidates, e.choices[c.ID] = append(out.Candidates, c), choice{a, s}
		}
		e.addSource(a)
	}
	g.id, e.Memo.Groups = out.ID, append(e.Memo.Groups, out)
}

func (e *emitter) addSource(a *alt) {
	scan := a.traits.Scan
	if scan != nil && !slices.ContainsFunc(e.Memo.Sources, func(s memo.Source) bool { return s.ID == scan.Source }) {
		t := a.Rel.Table
		e.Memo.Sources = append(e.Memo.Sources, memo.Source{ID: scan.Source, BytesPerSecond: t.RowsPerSecond * (t.Width() + rowOverhead), Storage: memo.Disk})
	}
}
