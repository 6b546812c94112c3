package recording

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/promql/canon"
	"github.com/coplan/coplan/frontends/internal/promql/labelset"
	"github.com/coplan/coplan/frontends/internal/promql/memstore"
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
	reach reach
	sizes *estimator
	// rules has a reader for each rule, by position.
	rules  []*reader
	panels []*reader
	// writers gives the positions of the rules that write each metric name.
	writers map[string][]int
	// taken holds the metric names in use; broad, the selectors with no one name.
	taken map[string]bool
	broad []broadSelector
	// fragile and crossed hold the names read in fragile surroundings, and those
	// read from outside the group that writes them.
	fragile, crossed map[string]bool
}

type broadSelector struct {
	matchers []*labels.Matcher
	// rule is nil for a dashboard's or a plain query's.
	rule *rulefile.Rule
}

// scope is readers that may share results, and those results.
type scope struct {
	*round
	every time.Duration
	// labels are what a new rule gets from its group.
	labels  map[string]string
	home    string
	readers []*reader
	results []*result
	byKey   map[string][]*result
	family  map[string][]*result
}

// result is a subexpression that is recorded, or could be.
type result struct {
	name string
	key  string
	view *view
	// static are the labels that its rule adds.
	static map[string]string
	def    *reader
	// exists is set if a rule records it already.
	exists bool
}

func (w *rewriter) newRound(reach reach) *round {
	r := &round{
		rewriter: w, reach: reach, sizes: newEstimator(w.opts, w.files), writers: map[string][]int{},
		taken: map[string]bool{}, fragile: map[string]bool{}, crossed: map[string]bool{},
	}
	for _, rule := range rulefile.Rules(w.files) {
		rd := &reader{text: rule.Expr, root: rule.AST, rule: rule, position: len(r.rules)}
		r.rules = append(r.rules, rd)
		written := []string{rule.Record}
		if rule.Record == "" {
			written = []string{"ALERTS", "ALERTS_FOR_STATE"}
		}
		for _, name := range written {
			r.writers[name], r.taken[name] = append(r.writers[name], rd.position), true
		}
	}
	for _, d := range w.dashboards {
		for _, p := range d.panels {
			if p.root != nil {
				r.panels = append(r.panels, &reader{text: p.text, root: p.root, panel: p, position: len(r.rules)})
			}
		}
	}
	for _, rd := range slices.Concat(r.rules, r.panels) {
		r.noteSelectors(rd)
	}
	for _, e := range w.bystanders {
		r.noteSelectors(&reader{root: e})
	}
	r.spreadFragility()
	return r
}

func (r *round) noteSelectors(rd *reader) {
	for _, selector := range parser.ExtractSelectors(rd.root) {
		name := memstore.Name(selector)
		if r.taken[name] = true; name == "" {
			r.broad = append(r.broad, broadSelector{selector, rd.rule})
		}
		for _, writer := range r.writers[name] {
			r.crossed[name] = r.crossed[name] || rd.rule != nil && r.rules[writer].rule.Group != rd.rule.Group
		}
	}
}

// spreadFragility follows fragile reads back through the rules that record them.
func (r *round) spreadFragility() {
	for known := -1; known != len(r.fragile); {
		known = len(r.fragile)
		for _, rd := range r.rules {
			around := surroundings{fragile: rd.rule.Record != "" && r.fragile[rd.rule.Record]}
			fragileReads(rd.root, around, func(name string) { r.fragile[name] = true })
		}
	}
}

// scopes divides the rules that may be rewritten.
func (r *round) scopes() (all []*scope) {
	if r.reach == fromDashboards {
		return []*scope{r.dashboardScope()}
	}
	byClass := map[string]*scope{}
	for _, rd := range r.rules {
		g := rd.rule.Group
		class, ok := r.class(g)
		if !ok {
			continue
		}
		if byClass[class] == nil {
			byClass[class] = r.newScope(g.Every(r.opts.EvaluationInterval), g.Labels, baseName(g.File.Path)+"\n"+g.Name)
			all = append(all, byClass[class])
		}
		byClass[class].addRule(rd)
		if !rd.rule.Frozen {
			byClass[class].addReader(rd)
		}
	}
	return all
}

// class is equal for groups that share a scope, and false for one that has none.
func (r *round) class(g *rulefile.Group) (string, bool) {
	// A limit would count a new rule's series too, and a rule past it fails.
	if g.Frozen != "" || g.Limit > 0 {
		return "", false
	}
	every, offset := g.Every(r.opts.EvaluationInterval), "default"
	if g.QueryOffset != nil {
		offset = g.QueryOffset.String()
	}
	// The default interval is the server's, which may not be the one assumed here.
	alike := fmt.Sprintf("%v %s %q", g.Interval, offset, g.Labels)
	switch r.reach {
	case asIfMerged:
		return fmt.Sprintf("%p %d %s", g.File, g.List, alike), g.Movable
	case acrossGroups:
		return alike, every <= r.opts.Staleness && every < workload.DefaultLookback
	}
	return fmt.Sprintf("%p", g), true
}

func (r *round) newScope(every time.Duration, groupLabels map[string]string, home string) *scope {
	return &scope{round: r, every: every, labels: groupLabels, home: home, byKey: map[string][]*result{}, family: map[string][]*result{}}
}

func (r *round) dashboardScope() *scope {
	s := r.newScope(r.opts.EvaluationInterval, nil, dashboardGroup)
	for _, rd := range r.rules {
		g := rd.rule.Group
		current := g.QueryOffset == nil || *g.QueryOffset == 0
		if current && g.Frozen == "" && g.Limit == 0 && s.every%g.Every(s.every) == 0 {
			s.addRule(rd)
		}
	}
	for _, rd := range r.panels {
		s.addReader(rd)
	}
	return s
}

func (s *scope) addReader(rd *reader) {
	rd.sites = s.findSites(rd, rd.root, rd.rootSurroundings())
	s.readers = append(s.readers, rd)
}

// addRule offers what a recording rule writes, if it can be read back as it was.
func (s *scope) addRule(rd *reader) {
	rule := rd.rule
	_, bare := canon.Bare(rd.root).(*parser.VectorSelector)
	if rule.Record == "" {
		return
	}
	res := &result{name: rule.Record, static: rule.AllLabels(), def: rd, exists: true}
	rd.defines = res
	if bare || rd.root.Type() != parser.ValueTypeVector || !restorable(shapeOf(rd.root), res.static) {
		return
	}
	for _, other := range s.writers[rule.Record] {
		if other != rd.position && !disjoint(res.static, s.rules[other].rule.AllLabels()) {
			return
		}
	}
	res.key, res.view = s.keyAt(rd.root, rd.position), s.viewAt(rd.root, rd.position)
	s.index(res)
}

func (s *scope) index(res *result) {
	s.results = append(s.results, res)
	s.byKey[res.key] = append(s.byKey[res.key], res)
	if res.view != nil {
		s.family[res.view.family] = append(s.family[res.view.family], res)
	}
}

// restorable reports whether a rule with these labels would overwrite nothing but the name.
func restorable(s shape, static map[string]string) bool {
	return s.recordable() && s.labels.And(labelset.Of(slices.Collect(maps.Keys(static))...)).Empty()
}

// disjoint reports whether two rules' labels keep their series apart.
func disjoint(a, b map[string]string) bool {
	for name, value := range a {
		if other, ok := b[name]; ok && other != value {
			return true
		}
	}
	return false
}
