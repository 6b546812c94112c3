package recording

import (
	"regexp"
	"slices"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/promql/canon"
	"github.com/coplan/coplan/frontends/internal/promql/labelset"
	"github.com/coplan/coplan/frontends/internal/promql/rulefile"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

var generatedName = regexp.MustCompile(`^\w+:\w+:\w+_[0-9a-f]{8}$`)

// inlineBareReads undoes the first release's reads of generated rules, which had
// no stamp. The rules stay, and the rounds let them be read again where that is safe.
func (w *rewriter) inlineBareReads() error {
	generated := func(rule *rulefile.Rule) bool { return generatedName.MatchString(rule.Record) }
	if !slices.ContainsFunc(rulefile.Rules(w.files), generated) {
		return nil
	}
	r, changes := w.newRound(withinGroups), rulefile.Changes{Exprs: map[*rulefile.Rule]string{}}
	defs := map[string]*reader{}
	for _, rd := range r.rules {
		for _, v := range bareReads(rd.root) {
			at := &site{reader: rd, expr: v, from: int(v.PosRange.Start), to: int(v.PosRange.End)}
			if e := r.inlined(v, defs[v.Name], rd); e != nil && at.placed() {
				at.chosen = &option{text: enclosed(e)}
				rd.sites = append(rd.sites, at)
			}
		}
		if len(rd.sites) > 0 {
			if root, err := workload.ParseExpr(rd.rewritten()); err == nil {
				changes.Exprs[rd.rule], rd.root = rd.rewritten(), root
				w.note("%s: an earlier release's reads of its own rules are made safe; for its reads of yours, rewrite the original",
					rd.rule.Group.File.Path)
			}
		}
		if name := rd.rule.Record; generated(rd.rule) && computesSeries(rd.root) && len(r.writers[name]) == 1 {
			defs[name] = rd
		}
	}
	_, err := w.apply(changes)
	return err
}

// bareReads lists the plain selectors of the names that are read neither with a stamp nor as panes.
func bareReads(e parser.Expr) (all []*parser.VectorSelector) {
	otherwise := map[string]bool{}
	parser.Inspect(e, func(node parser.Node, path []parser.Node) error {
		if v, ok := node.(*parser.VectorSelector); ok {
			all = append(all, v)
			inRange := slices.ContainsFunc(path, func(n parser.Node) bool { return n.(parser.Expr).Type() == parser.ValueTypeMatrix })
			stamped := len(path) > 0 && operation(path[len(path)-1]) == "timestamp"
			otherwise[v.Name] = otherwise[v.Name] || inRange || stamped || v.OriginalOffset != 0 || mayLookAhead(v)
		}
		return nil
	})
	return slices.DeleteFunc(all, func(v *parser.VectorSelector) bool { return otherwise[v.Name] })
}

// inlined is what a reader's selector takes from a rule, computed in place, or nil if that would differ.
func (r *round) inlined(v *parser.VectorSelector, def, rd *reader) parser.Expr {
	if def == nil || rd.rule.Frozen != "" || r.keyAt(def.root, def.position) != r.keyAt(def.root, rd.position) {
		return nil
	}
	if from, to := def.rule.Group, rd.rule.Group; from != to && (r.opts.Staleness == 0 || to.Name == dashboardGroup) {
		return nil
	}
	static := def.rule.AllLabels()
	filter := slices.DeleteFunc(slices.Clone(v.LabelMatchers), func(m *labels.Matcher) bool {
		return reserved(m) || static[m.Name] != "" && m.Matches(static[m.Name])
	})
	filterable := len(parser.ExtractSelectors(def.root)) == 1 && !canon.Any(def.root, ranks) &&
		shapeOf(def.root).copied.Covers(labelset.OfMatchers(filter))
	if len(filter) > 0 && !filterable {
		return nil
	}
	return canon.Reselect(def.root, func(own workload.Selector) workload.Selector { return append(own, filter...) })
}
