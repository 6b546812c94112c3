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

// upgrade makes the first release's reads safe, which had no stamp. Its output
// is known by a read of a generated name.
func (w *rewriter) upgrade() error {
	if !slices.ContainsFunc(rulefile.Rules(w.Files), generated) {
		return nil
	}
	changes := w.inlineGenerated()
	if applied, err := w.apply(changes); !applied || len(changes.Exprs) == 0 {
		return err
	}
	w.note("an earlier release's reads of recorded series are made safe, and so is any read of yours that looks like one")
	scopes := w.newRound(withinGroups).scopes()
	for _, s := range scopes {
		for _, rd := range s.readers {
			s.stampBareReads(rd)
		}
	}
	_, err := w.commit(scopes)
	return err
}

func generated(rule *rulefile.Rule) bool { return generatedName.MatchString(rule.Record) }

// stampBareReads plans a stamp for each read that the first release could have written.
// A person could have too, so it goes on reading the same series.
func (s *scope) stampBareReads(rd *reader) {
	rd.sites = nil
	for _, at := range bareReads(rd) {
		v := at.expr.(*parser.VectorSelector)
		selector := workload.NewSelector(v.LabelMatchers)
		i := slices.IndexFunc(s.results, func(res *result) bool {
			return res.def.position < rd.position && selector.Within(res.selector(nil).LabelMatchers)
		})
		if i >= 0 && !rd.pinned && s.stampOf(s.results[i], rd) != nil {
			res := s.results[i]
			at.chosen = &option{text: enclosed(res.sinceStamp(v)), results: []*result{res, res.stamp}}
			rd.sites = append(rd.sites, at)
		}
	}
}

// inlineGenerated undoes the reads of generated rules. The rules stay, and the
// rounds let them be read again where that is safe.
func (w *rewriter) inlineGenerated() rulefile.Changes {
	r, changes := w.newRound(withinGroups), rulefile.Changes{Exprs: map[*rulefile.Rule]string{}}
	defs := map[string]*reader{}
	for _, rd := range r.rules {
		for _, at := range bareReads(rd) {
			v := at.expr.(*parser.VectorSelector)
			if e := r.inlined(v, defs[v.Name], rd); e != nil {
				at.chosen = &option{text: enclosed(e)}
				rd.sites = append(rd.sites, at)
			}
		}
		if len(rd.sites) > 0 {
			if root, err := workload.ParseExpr(rd.rewritten()); err == nil {
				changes.Exprs[rd.rule], rd.root = rd.rewritten(), root
			}
		}
		if name := rd.rule.Record; generated(rd.rule) && computesSeries(rd.root) && len(r.writers[name]) == 1 {
			defs[name] = rd
		}
	}
	return changes
}

// bareReads has a site for each plain selector of the names that are read neither with a stamp nor as panes.
func bareReads(rd *reader) (all []*site) {
	otherwise := map[string]bool{}
	parser.Inspect(rd.root, func(node parser.Node, path []parser.Node) error {
		if v, ok := node.(*parser.VectorSelector); ok {
			all = append(all, &site{reader: rd, expr: v, key: v.Name, from: int(v.PosRange.Start), to: int(v.PosRange.End)})
			otherwise[v.Name] = otherwise[v.Name] || !givesCurrentValues(v, path)
		}
		return nil
	})
	return slices.DeleteFunc(all, func(at *site) bool { return otherwise[at.key] || !at.placed() })
}

// givesCurrentValues reports whether any other expression with the selector's series could stand in its place.
func givesCurrentValues(v *parser.VectorSelector, path []parser.Node) bool {
	return v.OriginalOffset == 0 && !canon.MayLookAhead(v) && !slices.ContainsFunc(path, func(outer parser.Node) bool {
		special := slices.Contains([]string{"timestamp", "absent", "info"}, operation(outer))
		return outer.(parser.Expr).Type() == parser.ValueTypeMatrix ||
			special && slices.ContainsFunc(outer.(*parser.Call).Args, func(arg parser.Expr) bool { return canon.Bare(arg) == v })
	})
}

// inlined is what a reader's selector takes from a rule, computed in place, or nil if that would differ.
func (r *round) inlined(v *parser.VectorSelector, def, rd *reader) parser.Expr {
	if def == nil || rd.rule.Frozen != "" || r.keyAt(def.root, def.position) != r.keyAt(def.root, rd.position) {
		return nil
	}
	if from, to := def.rule.Group, rd.rule.Group; from != to && (r.Options.Staleness == 0 || to.Name == dashboardGroup) {
		return nil
	}
	static := def.rule.AllLabels()
	filter := slices.DeleteFunc(slices.Clone(v.LabelMatchers), func(m *labels.Matcher) bool {
		return reserved(m) || static[m.Name] != "" && m.Matches(static[m.Name])
	})
	filterable := len(metrics(def.root)) == 1 && !canon.Any(def.root, canon.Ranks) &&
		shapeOf(def.root).copied.Covers(labelset.OfMatchers(filter))
	if len(filter) > 0 && !filterable {
		return nil
	}
	return canon.Reselect(def.root, func(own workload.Selector) workload.Selector { return append(own, filter...) })
}
