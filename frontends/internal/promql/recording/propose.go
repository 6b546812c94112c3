package recording

import (
	"slices"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/promql/canon"
	"github.com/coplan/coplan/frontends/internal/promql/labelset"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

func (s *scope) proposeRepeats(sites []*site) {
	count := map[string]int{}
	for _, at := range sites {
		count[at.key]++
		if count[at.key] == s.leastReaders() && at.key != "" {
			s.propose(at.expr, at.reader)
		}
	}
}

// proposeWider proposes, for each filter that some site reads, the results that
// narrower and coarser sites could be derived from: for each of them with the
// site, and for all at once.
func (s *scope) proposeWider(sites []*site) {
	families, seen := map[string][]*site{}, map[string]bool{}
	var distinct []*site
	for _, at := range sites {
		if id := canon.Key(at.expr) + at.key; at.view != nil && !seen[id] {
			seen[id] = true
			distinct = append(distinct, at)
			families[at.view.family] = append(families[at.view.family], at)
		}
	}
	for _, base := range distinct {
		filter := slices.DeleteFunc(slices.Clone(base.view.filter), func(m *labels.Matcher) bool {
			return base.reader.panel != nil && variable.MatchString(m.Value)
		})
		extra, _ := base.view.beyond(filter)
		own := base.view.needs(extra)
		choices, all, served := []labelset.Set{own}, own, 0
		for _, member := range families[base.view.family] {
			if extra, ok := member.view.beyond(filter); ok {
				served++
				all = all.Or(member.view.needs(extra))
				choices = append(choices, own.Or(member.view.needs(extra)))
			}
		}
		if served < s.leastReaders() {
			continue
		}
		for _, kept := range append(choices[:min(len(choices), maxGroupings)], all) {
			s.propose(base.view.variant(filter, kept), base.reader)
		}
	}
}

// maxGroupings bounds the groupings tried for one filter.
const maxGroupings = 16

// propose returns the result that would record an expression, or nil if none may.
func (s *scope) propose(e parser.Expr, by *reader) *result {
	if s.warm > 0 || s.stripsLabels(e) || s.reach == fromDashboards && s.readsDashboardRules(e) {
		return nil
	}
	key := s.keyAt(e, by.position)
	// A rule that exists may run too late for another rule, but not for a panel.
	for _, res := range s.byKey[key] {
		if !res.exists || s.reach == fromDashboards {
			return res
		}
	}
	root, err := workload.ParseExpr(e.String())
	if err != nil || canon.Key(root) != canon.Key(e) {
		return nil
	}
	res := &result{key: key, view: s.viewAt(root, by.position), static: s.labels}
	if !s.restore(res, shapeOf(root)) {
		by.leave("a label that its group or the operator sets could overwrite one of a result")
		return nil
	}
	res.name = s.newName(root)
	if !s.define(res, root, by) {
		return nil
	}
	s.index(res)
	return res
}

// define gives a new result its expression, unless some selector would see its series.
func (s *scope) define(res *result, root parser.Expr, by *reader) bool {
	if s.wouldBeSelected(res, shapeOf(root)) {
		by.leave("another selector would see the new series: see the notes")
		return false
	}
	s.taken[res.name] = true
	res.def = &reader{text: root.String(), root: root, position: by.position, defines: res}
	s.prices.define(res.name, root, s.labels, s.every)
	return true
}

// stripsLabels reports whether e only takes a rule's own labels off its series.
// That looks like an aggregation, but recording it would gain nothing.
func (s *scope) stripsLabels(e parser.Expr) bool {
	a, ok := e.(*parser.AggregateExpr)
	if !ok {
		return false
	}
	selector, ok := withoutStamp(a.Expr).(*parser.VectorSelector)
	return ok && slices.ContainsFunc(s.writers[metrics(selector)[0]], func(writer int) bool {
		rd := s.rules[writer]
		return labelset.Grouping(a).Or(labelset.OfKeys(rd.rule.AllLabels())).Covers(shapeOf(rd.root).labels)
	})
}

// readsDashboardRules reports whether e reads a rule of the dashboards' own file.
// New rules go to the top of it, where they would run too early for that.
func (s *scope) readsDashboardRules(e parser.Expr) bool {
	return slices.ContainsFunc(metrics(e), func(name string) bool {
		return slices.ContainsFunc(s.writers[name], func(writer int) bool {
			return baseName(s.rules[writer].rule.Group.File.Path) == DashboardRules
		})
	})
}

// wouldBeSelected reports whether a selector with no fixed name might start to
// see the new series.
func (s *scope) wouldBeSelected(res *result, sh shape) bool {
	excludes := func(selector workload.Selector) bool {
		failed := slices.DeleteFunc(slices.Clone(selector), func(m *labels.Matcher) bool {
			return m.Name == model.MetricNameLabel || sh.labels.Has(m.Name) || m.Matches(res.static[m.Name])
		})
		// One of them may be on the label that the operator enforces.
		names := labelset.OfMatchers(failed).Names
		return !selector.MatchesName(res.name) || len(names) > 1 || len(names) == 1 && !s.confined
	}
	for _, b := range s.broad {
		if !excludes(b.selector) {
			what := "a query that may select anything"
			if len(b.selector) > 0 {
				what = b.selector.String()
			}
			s.note("%s in %s would select new series too, so those are not recorded; leave its file out if its result may change",
				what, b.place)
			return true
		}
	}
	return false
}
