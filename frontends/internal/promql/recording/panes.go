package recording

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/promql/canon"
	"github.com/coplan/coplan/frontends/internal/promql/rulefile"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// Window is a long window that is computed from recorded panes.
type Window struct {
	// Original and Replacement are the two expressions.
	Original, Replacement string
	// Widest is set for a minimum or maximum. It is Original over Slack more of
	// the past, and Replacement lies between the two.
	Widest              string
	Width, Offset, Pane time.Duration
	// Slack is how much of the window may be missed or counted in error.
	Slack time.Duration
	// Churn is the relative error of a rate whose series last for Lifetime.
	Churn    float64
	Lifetime time.Duration

	// Position is that of its rule among all those of the baseline.
	Position int

	panes []paneRule
}

// paneRule records a window's panes. Past is its expression for a backfill.
type paneRule struct {
	rulefile.Recording
	expr parser.Expr
	past string
}

// Error is the relative error promised for steady series with this much
// history, or with a full window if that is 0.
func (w *Window) Error(history time.Duration) float64 {
	filled := w.Width
	if history > 0 {
		filled = max(w.Pane, min(filled, history-w.Offset))
	}
	return float64(w.Slack)/float64(filled) + w.Churn
}

// warmUp is how long its panes must have been recorded.
func (w *Window) warmUp() time.Duration { return w.Offset + w.Width + w.Pane }

var paneWidths = []time.Duration{
	5 * time.Minute, 6 * time.Minute, 10 * time.Minute, 15 * time.Minute, 30 * time.Minute, time.Hour,
	2 * time.Hour, 6 * time.Hour,
}

const (
	// A window has at least leastPanes panes, and a pane wider than it has to be
	// only if there are amplePanes.
	leastPanes, amplePanes = 12, 288
	// A pane holds at least this many samples, so that a rate survives a lost one.
	leastSamples = 4
	// widestRatePane is ample for any scrape interval, and a rate needs only one pane where a mean needs two.
	widestRatePane = time.Hour
	// maxChurn is the most error that series which come and go may add to a rate.
	maxChurn = 0.01
	// With no fact, a series is taken to last this long, and for this many samples.
	assumedLifetime, assumedLifeSamples = 10 * time.Minute, 10
	// assumedInterval is Prometheus's own default scrape interval.
	assumedInterval = time.Minute
)

// combiners gives the aggregation that may be applied to a function's panes as to its whole window.
var combiners = map[string]parser.ItemType{
	"rate": parser.SUM, "increase": parser.SUM, "sum_over_time": parser.SUM, "count_over_time": parser.SUM,
	"min_over_time": parser.MIN, "max_over_time": parser.MAX, "avg_over_time": 0,
}

// sliding is a range function over one selector, at a site that panes could serve.
type sliding struct {
	at       *site
	function string
	selector *parser.VectorSelector
	width    time.Duration
}

func slidingAt(at *site) (sliding, bool) {
	if at.view == nil || canon.Range(at.view.inner) == nil {
		return sliding{}, false
	}
	function, window := at.view.inner.(*parser.Call).Func.Name, canon.Range(at.view.inner)
	combiner, known := combiners[function]
	l := sliding{at, function, soleSelector(window), window.Range}
	return l, known && (at.view.op == 0 || at.view.op == combiner) && !canon.MayLookAhead(l.selector)
}

func (l sliding) isRate() bool { return l.function == "rate" || l.function == "increase" }

// over is the site's expression with another function, window and offset.
func (l sliding) over(function string, width, offset time.Duration) parser.Expr {
	selector, changed := *l.selector, *l.at.view
	selector.OriginalOffset = offset
	changed.inner = call(function, &parser.MatrixSelector{VectorSelector: &selector, Range: width})
	return changed.variant(changed.filter, changed.kept)
}

// sampling is what is known or assumed of a counter's samples.
type sampling struct {
	// interval is the likely one, and slowest the longest that is possible.
	interval, slowest, lifetime time.Duration
}

func (s *scope) samplingOf(v *parser.VectorSelector) sampling {
	selector := workload.NewSelector(v.LabelMatchers)
	facts := s.Options.facts.About(selector)
	known := sampling{interval: assumedInterval, slowest: workload.DefaultLookback}
	if facts.SampleInterval > 0 || s.Options.facts.ScrapeIntervalStated || len(s.writers[selector.Metric()]) > 0 {
		known.interval = s.prices.Sizes.Series(selector).Interval
		known.slowest = known.interval
	}
	known.lifetime = cmp.Or(facts.Lifetime, max(assumedLifetime, assumedLifeSamples*known.interval))
	return known
}

// churn is the share of a rate that panes lose. At each end of a series, a pane
// has only one of its samples with chance interval/pane, and then misses an interval.
func (k sampling) churn(pane time.Duration) float64 {
	return 2 * k.interval.Seconds() / pane.Seconds() * k.interval.Seconds() / k.lifetime.Seconds()
}

// offerPanes offers to compute a long window from a recorded short one, by a
// subquery whose step is the pane's width. Unlike a plain range, that does not
// depend on how often the panes are in fact recorded.
func (s *scope) offerPanes(at *site) {
	l, ok := slidingAt(at)
	if !ok || s.Options.LongWindows == 0 || l.width < s.Options.LongWindows {
		return
	}
	known, offered, enough := s.samplingOf(l.selector), false, false
	refusal := fmt.Sprintf("no pane is a multiple of its group's interval, and divides it into %d or more", leastPanes)
	widths := slices.Compact(slices.Sorted(slices.Values(append(slices.Clone(paneWidths), max(s.every, paneWidths[0])))))
	for _, pane := range widths {
		w := &Window{Original: at.expr.String(), Width: l.width, Offset: l.selector.OriginalOffset, Pane: pane}
		w.Slack = 3 * (pane + s.every)
		if l.isRate() {
			w.Churn, w.Lifetime = known.churn(pane), known.lifetime
		}
		switch {
		case pane%s.every != 0 || l.width%pane != 0 || l.width < leastPanes*pane:
		case l.isRate() && pane > max(widestRatePane, s.every):
		case l.isRate() && (pane < leastSamples*known.slowest || w.Churn > maxChurn):
			refusal = fmt.Sprintf("no pane is wide enough for series that may have a sample every %s and last %s (stats measures both)",
				model.Duration(known.slowest), model.Duration(known.lifetime))
		case pane >= s.Options.LongWindows:
			refusal = "a pane must be shorter than --long-windows; raise that"
		case !enough || l.width >= amplePanes*pane:
			// Facts allow narrower panes, but must not rule out the one that a rate gets without them.
			offered, enough = true, !s.widened || !l.isRate() || pane >= leastSamples*workload.DefaultLookback
			s.offerWindow(l, w)
		}
	}
	if !offered {
		at.reader.obstacle = fmt.Sprintf("[%s] is read whole: %s", model.Duration(l.width), refusal)
		s.note("%s: %s", workload.NewSelector(l.selector.LabelMatchers).Metric(), at.reader.obstacle)
	}
}

func (s *scope) offerWindow(l sliding, w *Window) {
	if s.warm > 0 && w.warmUp() > s.warm {
		return
	}
	o := &option{window: w}
	functions := []string{l.function}
	switch l.function {
	case "increase":
		functions = []string{"rate"}
	case "avg_over_time":
		functions = []string{"sum_over_time", "count_over_time"}
	}
	var totals []string
	for _, function := range functions {
		res := s.paneResult(l, function, w)
		if res == nil {
			return
		}
		o.results = append(o.results, res)
		totals = append(totals, s.combinePanes(res, function, w))
	}
	switch l.function {
	case "rate":
		o.text = fmt.Sprintf("(%s / %d)", totals[0], int64(w.Width/w.Pane))
	case "increase":
		o.text = fmt.Sprintf("(%s * %g)", totals[0], w.Pane.Seconds())
	case "avg_over_time":
		// A new series has a whole mean before the subquery sees its first pane.
		o.text = fmt.Sprintf("(%s / %s or %s / %s)", totals[0], totals[1],
			s.newestPane(o.results[0], w.Offset), s.newestPane(o.results[1], w.Offset))
	case "min_over_time", "max_over_time":
		// The subquery's last pane may be nearly a pane old, and a new extreme must show at once.
		o.text = fmt.Sprintf(`%s without (coplan_panes) (label_replace(%s, "coplan_panes", "all", "", "") or %s)`,
			combiners[l.function], totals[0], s.newestPane(o.results[0], w.Offset))
		w.Slack = w.Pane + s.every
		w.Widest = l.over(l.function, w.Width+w.Slack, w.Offset).String()
		if w.Offset%s.every != 0 {
			return // No pane would end where the window does.
		}
	default:
		o.text = totals[0]
	}
	w.Replacement = o.text
	s.addOption(l.at, o)
}

// newestPane is the last one recorded some time ago.
func (s *scope) newestPane(res *result, offset time.Duration) parser.Expr {
	selector := res.selector(nil)
	selector.OriginalOffset = offset
	var latest parser.Expr = selector
	if s.every >= workload.DefaultLookback { // A plain selector would not look back far enough.
		latest = call("last_over_time", &parser.MatrixSelector{VectorSelector: latest, Range: s.every})
	}
	return res.stripped(latest)
}

// combinePanes is PromQL for the sum, or the extreme, of a window's panes.
func (s *scope) combinePanes(res *result, function string, w *Window) string {
	read := s.newestPane(res, 0).String()
	if function == "rate" {
		// A long rate steps over a NaN sample; a NaN pane would spoil the whole sum.
		read = fmt.Sprintf("(%s == %[1]s)", read)
	}
	width := w.Width
	if combiners[function] == parser.SUM {
		width = leftOpen(width)
	}
	read += fmt.Sprintf("[%s:%s]", model.Duration(width), model.Duration(w.Pane))
	if w.Offset > 0 {
		read += " offset " + model.Duration(w.Offset).String()
	}
	return fmt.Sprintf("%s_over_time(%s)", combiners[function], read)
}

// leftOpen shortens a window that is to be added up. Prometheus 2's windows
// include their left end, and would count what lies just there once too often.
func leftOpen(width time.Duration) time.Duration { return width - time.Millisecond }

// paneResult finds or proposes the site's expression over one pane.
func (s *scope) paneResult(l sliding, function string, w *Window) *result {
	width := w.Pane
	if function == "sum_over_time" || function == "count_over_time" {
		width = leftOpen(width)
	}
	e, rd := l.over(function, width, 0), l.at.reader
	known := s.byKey[s.keyAt(e, rd.position)]
	var res *result
	if i := slices.IndexFunc(known, func(res *result) bool { return res.exists && res.def.position < rd.position }); i >= 0 {
		res = known[i]
	} else if res = s.propose(e, rd); res == nil {
		return nil
	}
	rule := paneRule{rulefile.Recording{Record: res.name, Expr: e.String()}, e, e.String()}
	if combiners[function] == parser.SUM {
		// A backfill writes no staleness markers, so the last pane of a series would count twice. A zero ends it.
		rule.past = fmt.Sprintf("%s or %s > bool Inf", e, l.over(function, width, s.every))
	}
	w.panes = append(w.panes, rule)
	return res
}
