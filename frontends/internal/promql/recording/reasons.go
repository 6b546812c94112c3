package recording

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/promql/canon"
	"github.com/coplan/coplan/frontends/internal/promql/rulefile"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// LeftAlone is a dear rule or panel that was not rewritten.
type LeftAlone struct {
	Name  string `json:"name"`
	Place string `json:"place"`
	// Share is its part of the CPU time of the input.
	Share  float64 `json:"cpu_share"`
	Reason string  `json:"reason"`
}

const (
	// dearShare of the CPU time makes an expression dear.
	dearShare = 0.02
	// longWindow is the shortest for which panes are suggested.
	longWindow = 24 * time.Hour
)

// leftAlone lists the dear expressions that did not change, the dearest first.
// The last rounds changed nothing, so they saw the final files.
func (w *rewriter) leftAlone(unchanged map[*rulefile.Rule]bool, total Usage) (all []LeftAlone) {
	add := func(r *round, rd *reader, name, place string, e parser.Expr, s workload.Schedule) {
		var u Usage
		r.prices.evaluate(&u, e, s.Evaluations(), s.Steps())
		if u.CPUSeconds > dearShare*total.CPUSeconds {
			all = append(all, LeftAlone{name, place, u.CPUSeconds / total.CPUSeconds, r.reason(rd)})
		}
	}
	for _, rd := range w.last[withinGroups].rules {
		if rule := rd.rule; unchanged[rule] {
			place := fmt.Sprintf("%s, group %s", rule.Group.File.Path, rule.Group.Name)
			add(w.last[withinGroups], rd, rule.Name(), place, rule.AST,
				workload.Schedule{Every: rule.Group.Every(w.Options.EvaluationInterval)})
		}
	}
	if r := w.last[fromDashboards]; r != nil {
		for _, rd := range r.panels {
			if q := rd.panel.query; rd.panel.text == q.Text {
				add(r, rd, q.Title(), q.Origin.String(), q.Expr, q.Schedule)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b LeftAlone) int { return cmp.Compare(b.Share, a.Share) })
	return all
}

func (r *round) reason(rd *reader) string {
	hasOptions := slices.ContainsFunc(rd.all, func(at *site) bool { return len(at.options) > 0 })
	hasLongWindow := slices.ContainsFunc(rd.all, func(at *site) bool {
		l, ok := slidingAt(at)
		return ok && l.width >= longWindow
	})
	switch {
	case rd.rule != nil && hasLongWindow && r.Options.LongWindows == 0:
		return "it reads a long window whole each time; --long-windows computes that from panes"
	case rd.obstacle != "" && !hasOptions:
		return rd.obstacle
	case hasOptions && r.Options.MaxSeries != nil:
		return "what it could read from a new rule does not pay for its series, or does not fit in the limit"
	case hasOptions:
		return "what it could read from a new rule does not pay for its series"
	case len(rd.all) == 0 && rd.panel == nil, rd.panel != nil && !computesSeries(rd.root):
		return "it only selects series, which a recorded copy would not make cheaper"
	case rd.panel != nil:
		return "no recorded result would be cheaper to read"
	}
	for _, other := range r.rules {
		switch {
		case other == rd || other.rule.Group != rd.rule.Group || other.obstacle == "":
		case !slices.ContainsFunc(rd.all, other.needs):
		case other.pinned:
			return other.rule.Name() + " needs the same part, but sharing could change its order if rules run concurrently"
		default:
			return fmt.Sprintf("%s needs the same part, but there %s", other.rule.Name(), other.obstacle)
		}
	}
	return "no earlier rule of its group records a part of it, and no other needs the same part"
}

// needs reports whether the reader has the site's expression, or one that a wider result would serve with it.
func (rd *reader) needs(at *site) bool {
	key := canon.Key(at.expr)
	isIt := func(n parser.Node) bool { return canon.Key(n.(parser.Expr)) == key }
	return canon.Any(rd.root, isIt) || slices.ContainsFunc(rd.all, func(own *site) bool {
		if at.view == nil || own.view == nil || at.view.family != own.view.family {
			return false
		}
		_, narrower := own.view.beyond(at.view.filter)
		_, wider := at.view.beyond(own.view.filter)
		return narrower || wider
	})
}
