package recording

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/promql/labelset"
	"github.com/coplan/coplan/frontends/internal/promql/rulefile"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// scope is readers that may share results, and those results.
type scope struct {
	*round
	every time.Duration
	// labels are what a new rule gets from its group.
	labels map[string]string
	// confined is set if prometheus-operator may enforce a label on the scope's rules.
	confined bool
	home     string
	readers  []*reader
	results  []*result
	byKey    map[string][]*result
	family   map[string][]*result
}

// result is a subexpression that is recorded, or could be.
type result struct {
	name string
	key  string
	view *view
	// static are the labels that its rule adds, and extra all that its series
	// have beyond the expression's.
	static map[string]string
	extra  labelset.Set
	def    *reader
	// exists is set if a rule records it already.
	exists bool
	// home is the group of that rule, once known, and stamp the rule that tells when it ran.
	home  *rulefile.Group
	stamp *result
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
		s := byClass[class]
		if s == nil {
			s = r.newScope(g.Every(r.Options.EvaluationInterval), baseName(g.File.Path)+"\n"+g.Name)
			s.labels, s.confined = g.Labels, r.mayBeConfined(g)
			byClass[class] = s
			all = append(all, s)
		}
		s.addRule(rd, rd.root)
		if rd.rule.Frozen == "" {
			s.addReader(rd)
		}
	}
	return all
}

// maxQueryOffset is half of the hour by which the TSDB lets a sample lag behind its newest one.
const maxQueryOffset = 30 * time.Minute

// groupObstacle says why a group's rules can neither be changed nor read, or is "".
func (w *rewriter) groupObstacle(g *rulefile.Group) string {
	switch {
	case g.Frozen != "":
		return g.Frozen
	case g.ForeignKey != "":
		return fmt.Sprintf("the setting %q is for another ruler, which may read a result late or with more labels", g.ForeignKey)
	case w.uneditable[g.File.Path]:
		return "its file is laid out in a way that cannot be edited safely"
	case g.Limit > 0:
		return "its limit would apply to new rules too"
	case g.QueryOffset != nil && *g.QueryOffset > maxQueryOffset:
		return "at its query_offset, the TSDB may drop a new rule's samples as too old"
	}
	return ""
}

// mayBeConfined reports whether prometheus-operator's enforcedNamespaceLabel may apply to a group.
// It then replaces every selector's matchers on that label, and sets the label on every rule.
func (w *rewriter) mayBeConfined(g *rulefile.Group) bool {
	return g.Operator || w.Options.EnforcedLabel != ""
}

// class is equal for groups that share a scope, and false for one that has none.
func (r *round) class(g *rulefile.Group) (string, bool) {
	if r.groupObstacle(g) != "" {
		return "", false
	}
	every, offset := g.Every(r.Options.EvaluationInterval), "default"
	if g.QueryOffset != nil {
		offset = g.QueryOffset.String()
	}
	object := fmt.Sprintf("%p %d", g.File, g.List)
	// The default interval is the server's, which may not be the one assumed here.
	alike := fmt.Sprintf("%v %s %q", g.Interval, offset, g.Labels)
	switch r.reach {
	case asIfMerged:
		return object + alike, g.Movable
	case acrossGroups:
		// A server picks its PrometheusRules by namespace and labels, and loads none that has a bad rule.
		server := fmt.Sprintf("%v %q %q", g.Operator, g.Namespace, g.ObjectLabels)
		if g.File.Invalid || r.mayBeConfined(g) && g.Namespace == "" {
			server = object
		}
		return server + alike, every <= r.Options.Staleness && every < workload.DefaultLookback
	}
	return fmt.Sprintf("%p", g), true
}

func (r *round) newScope(every time.Duration, home string) *scope {
	return &scope{round: r, every: every, home: home, byKey: map[string][]*result{}, family: map[string][]*result{}}
}

// servesPanels reports whether a group is sure to run, and its results are at most the default interval old.
func (w *rewriter) servesPanels(g *rulefile.Group) bool {
	every := w.Options.EvaluationInterval
	current := g.QueryOffset == nil || *g.QueryOffset == 0
	return current && every%g.Every(every) == 0 && w.groupObstacle(g) == "" && !g.File.Invalid
}

func (r *round) dashboardScope() *scope {
	s := r.newScope(r.Options.EvaluationInterval, dashboardGroup)
	for _, rd := range r.rules {
		// A rule that is confined to a namespace sees less than a panel does.
		if r.servesPanels(rd.rule.Group) && !r.mayBeConfined(rd.rule.Group) {
			s.addRule(rd, cmp.Or(r.was[strings.TrimSpace(rd.text)], rd.root))
		}
	}
	for _, rd := range r.panels {
		if rd.panel.obstacle == "" && rd.panel.perSecond() > 0 {
			s.addReader(rd)
		}
	}
	return s
}

func (s *scope) addReader(rd *reader) {
	rd.sites = s.findSites(rd, rd.root, rd.around)
	s.readers = append(s.readers, rd)
}

// addRule offers what a recording rule writes, which e gives, if it can be read back as it was.
func (s *scope) addRule(rd *reader, e parser.Expr) {
	rule := rd.rule
	if rule.Record == "" {
		return
	}
	res := &result{name: rule.Record, static: rule.AllLabels(), def: rd, exists: true, home: rule.Group}
	rd.defines = res
	if rd.pinned && s.reach != fromDashboards || s.writtenElsewhere[rule.Record] || !computesSeries(e) ||
		!s.restore(res, shapeOf(e)) {
		return
	}
	for _, other := range s.writers[rule.Record] {
		if other != rd.position && !disjoint(res.static, s.rules[other].rule.AllLabels()) {
			return
		}
	}
	res.key, res.view = s.keyAt(e, rd.position), s.viewAt(e, rd.position)
	s.index(res)
}

func (s *scope) index(res *result) {
	s.results = append(s.results, res)
	s.byKey[res.key] = append(s.byKey[res.key], res)
	if res.view != nil {
		s.family[res.view.family] = append(s.family[res.view.family], res)
	}
}

// restore finds the labels that readers must take off a result of this shape.
// It reports false if recording could overwrite any but the name.
func (s *scope) restore(res *result, sh shape) bool {
	res.extra = labelset.OfKeys(res.static)
	if s.confined {
		// The enforced label could be any. One that is copied from selected series has
		// the enforced value already, and one that the result lacks is taken off.
		if !sh.copied.Or(labelset.Of(model.BucketLabel)).Covers(sh.labels) {
			return false
		}
		res.extra = res.extra.Or(sh.labels.Not())
	}
	return sh.recordable() && sh.labels.And(res.extra).Empty()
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
