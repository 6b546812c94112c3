package verify

import (
	"github.com/coplan/coplan"
	"github.com/coplan/coplan/frontends/internal/promql/estimate"
	"github.com/coplan/coplan/frontends/internal/promql/planner"
	"github.com/coplan/coplan/frontends/internal/promql/recording"
)

// predict is the shares of samples and of CPU that the plan should save, at the
// size of data that it was made for.
func (p Plan) predict() (samples, cpu *float64) {
	before, err := p.Catalog.AsWritten()
	if before == nil || err != nil {
		return nil, nil
	}
	return new(recording.Saved(p.samplesAlone(before),
		p.samples(p.Selection))), new(recording.Saved(before.CostByTerm.Work, p.Selection.CostByTerm.Work))
}

// samples is how many a plan reads from storage each second.
func (p Plan) samples(s *coplan.Selection) (total float64) {
	sizes := estimate.New(p.Workload)
	for _, n := range s.Nodes {
		switch op := p.Catalog.Ops[n.Candidate]; {
		case op.Kind == planner.Ingest:
			total += sizes.Series(op.Selector).PerSecond()
		case op.Kind == planner.Scan && op.Latest:
			total += sizes.Series(op.Selector).Rows * n.PerSecond
		case op.Kind == planner.Scan:
			total += sizes.Series(op.Selector).PerSecond() * float64(n.Window.WidthMS) / 1000 * n.PerSecond
		}
	}
	return total
}

// samplesAlone is the same for the engine, which reads a selector each time that it is written.
func (p Plan) samplesAlone(asWritten *coplan.Selection) (total float64) {
	work := estimate.Model{Sizes: estimate.New(p.Workload)}
	for i, q := range p.Workload.Queries {
		output := asWritten.Outputs[p.Catalog.Memo.Queries[i].Outputs[0].ID]
		total += work.Of(q.Expr).Samples * asWritten.Nodes[output].PerSecond
	}
	return total
}
