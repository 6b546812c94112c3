package recording

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/promql/canon"
	"github.com/coplan/coplan/frontends/internal/promql/rulefile"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// reach says which rules may share results in a round.
type reach int

const (
	withinGroups reach = iota
	// asIfMerged joins the groups that could be merged, to see which should be.
	asIfMerged
	// acrossGroups joins those that may read each other's older results.
	acrossGroups
	fromDashboards
)

// round is one look at the files as they stand.
type round struct {
	*rewriter
	reach  reach
	prices *estimator
	// rules has a reader for each rule, by position.
	rules  []*reader
	panels []*reader
	// writers gives the positions of the rules that write each metric name.
	writers map[string][]int
	// taken holds the metric names in use; broad, the selectors with no one name.
	taken map[string]bool
	broad []bystander
	// fragile and ordered hold the names that are read in such surroundings, summed
	// those added up in fragile ones, and crossed those read from outside their group.
	fragile, ordered, summed, crossed map[string]bool
	// reliedOn holds the names that a rule may read in place of a narrower query.
	reliedOn map[string]bool
}

func (w *rewriter) newRound(reach reach) *round {
	r := &round{
		rewriter: w, reach: reach, prices: newEstimator(w.Options, w.Files), writers: map[string][]int{},
		taken: map[string]bool{}, crossed: map[string]bool{}, reliedOn: map[string]bool{},
		fragile: map[string]bool{}, ordered: map[string]bool{}, summed: map[string]bool{},
	}
	for _, rule := range rulefile.Rules(w.Files) {
		r.readRule(rule)
	}
	for _, d := range w.Dashboards {
		for _, p := range d.panels {
			r.panels = append(r.panels, p.reader(len(r.rules)))
		}
	}
	for _, rd := range r.rules {
		r.noteReads(rd)
	}
	for _, b := range w.bystanders {
		r.noteBystander(b)
	}
	r.spreadSurroundings()
	return r
}

func (r *round) readRule(rule *rulefile.Rule) {
	templates := templateUseOf(rule)
	rd := &reader{
		text: rule.Expr, root: rule.AST, rule: rule, position: len(r.rules),
		around: templates.around, hidden: templates.queries, obstacle: cmp.Or(r.groupObstacle(rule.Group), rule.Frozen),
	}
	if rule.Invalid {
		rd.hidden = append(rd.hidden, selectorsIn(rule.Expr)...)
	}
	r.rules = append(r.rules, rd)
	written := []string{rule.Record}
	if rule.Record == "" {
		written = []string{"ALERTS", "ALERTS_FOR_STATE"}
	}
	for _, name := range written {
		r.writers[name] = append(r.writers[name], rd.position)
		r.taken[name] = true
	}
}

// written lists the names that rules write and the selector may read.
func (r *round) written(selector workload.Selector) (names []string) {
	if name := selector.Metric(); name != "" {
		return []string{name}
	}
	for name := range r.writers {
		if selector.MatchesName(name) {
			names = append(names, name)
		}
	}
	return names
}

func (r *round) noteReads(rd *reader) {
	for e := range canon.Nodes[*parser.BinaryExpr](rd.root) {
		if v, stamped := withoutStamp(e).(*parser.VectorSelector); stamped && len(v.LabelMatchers) > 1 {
			r.reliedOn[metrics(v)[0]] = true
		}
	}
	rule := rd.rule
	place := fmt.Sprintf("%s (%s:%d)", rule.Name(), rule.Group.File.Path, rule.Line)
	for i, selector := range slices.Concat(rd.hidden, workload.Selectors(rd.root)) {
		hidden := i < len(rd.hidden)
		r.taken[selector.Metric()] = true
		r.noteBystander(bystander{selector, surroundings{fragile: hidden, ordered: hidden}, place})
		// A selector with no matcher on the name makes Prometheus run the whole group in order.
		serializes := !hidden && (len(selector) == 0 || selector[0].Name != model.MetricNameLabel)
		for _, name := range r.written(selector) {
			for _, position := range r.writers[name] {
				switch writer := r.rules[position]; {
				case writer.rule.Group != rule.Group:
					r.crossed[name] = true
				case !serializes && (position > rd.position || hidden):
					pin(rd, writer)
				}
			}
		}
	}
}

// pin keeps two rules of a group in their order. Where rules run concurrently,
// Prometheus orders them in batches by whether they read earlier rules or are
// read by later ones. It knows of no other reads, and a rewrite could swap those.
func pin(reader, writer *reader) {
	reader.pinned, writer.pinned = true, true
	const unordered = "and Prometheus does not keep that order if rules run concurrently"
	reader.leave(fmt.Sprintf("it reads %s before that runs or in a template, %s", writer.rule.Name(), unordered))
	writer.leave(fmt.Sprintf("%s reads it before it runs or in a template, %s", reader.rule.Name(), unordered))
}

func (r *round) noteBystander(b bystander) {
	r.noteSurroundings(b.selector, b.around)
	if b.selector.Metric() == "" {
		r.broad = append(r.broad, b)
	}
}

func (r *round) noteSurroundings(selector workload.Selector, around surroundings) {
	if !around.fragile && !around.ordered {
		return
	}
	for _, name := range r.written(selector) {
		if around.fragile {
			r.fragile[name] = true
		}
		if around.fragile && around.summed {
			r.summed[name] = true
		}
		if around.ordered {
			r.ordered[name] = true
		}
	}
}

// spreadSurroundings follows fragile, ordered and summed reads back through the rules that record them.
func (r *round) spreadSurroundings() {
	marks := func() int { return len(r.fragile) + len(r.ordered) + len(r.summed) }
	for known := -1; known != marks(); {
		known = marks()
		for _, rd := range r.rules {
			rd.around.fragile = rd.around.fragile || r.fragile[rd.rule.Record]
			rd.around.ordered = r.ordered[rd.rule.Record]
			rd.around.summed = r.summed[rd.rule.Record]
			eachRead(rd.root, rd.around, r.noteSurroundings)
		}
	}
}
