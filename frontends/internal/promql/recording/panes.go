package recording

import (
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
	Width, Pane           time.Duration
	// Slack is how much of the window may be missed or counted in error.
	Slack time.Duration

	// Position is that of its rule among all those of the baseline.
	Position int

	panes []rulefile.Recording
}

// Error is the relative error promised for steady series with this much
// history, or with a full window if that is 0.
func (w *Window) Error(history time.Duration) float64 {
	if history == 0 {
		history = w.Width
	}
	return float64(w.Slack) / float64(min(history, w.Width))
}

var paneWidths = []time.Duration{5 * time.Minute, 6 * time.Minute, 10 * time.Minute, 15 * time.Minute, 30 * time.Minute, time.Hour}

const (
	// A window has at least leastPanes panes, and a pane wider than it has to be
	// only if there are amplePanes.
	leastPanes, amplePanes = 12, 288
	// A pane holds at least this many samples, so that a rate survives a lost one.
	leastSamples = 4
)

// offerPanes offers to compute a long window as a sum over a subquery whose
// step is the width of a recorded short window. Unlike a plain range, that
// does not depend on how often the panes are in fact recorded.
func (s *scope) offerPanes(at *site) {
	if s.opts.LongWindows == 0 || s.every >= workload.DefaultLookback || at.view == nil || at.view.op != 0 && at.view.op != parser.SUM {
		return
	}
	call, ok := at.view.inner.(*parser.Call)
	if !ok || len(call.Args) != 1 {
		return
	}
	window, ok := canon.Bare(call.Args[0]).(*parser.MatrixSelector)
	if !ok || window.Range < s.opts.LongWindows {
		return
	}
	selector := soleSelector(window)
	if selector.OriginalOffset != 0 || selector.Timestamp != nil || selector.StartOrEnd != 0 {
		return
	}
	samplesEvery, narrowest := s.sizes.Sizes.Series(workload.NewSelector(selector.LabelMatchers)).Interval, true
	for _, pane := range paneWidths {
		fits := pane%s.every == 0 && window.Range%pane == 0 && pane >= leastSamples*samplesEvery && pane < s.opts.LongWindows
		if fits && (window.Range >= amplePanes*pane || narrowest && window.Range >= leastPanes*pane) {
			narrowest = false
			s.offerPane(at, call.Func.Name, &Window{Original: at.expr.String(), Width: window.Range, Pane: pane, Slack: 3 * (pane + s.every)})
		}
	}
}

func (s *scope) offerPane(at *site, function string, w *Window) {
	o, possible := &option{window: w}, true
	total := func(function string) string {
		res, text := s.paneResult(at, function, w.Pane)
		if res == nil {
			possible = false
			return ""
		}
		o.results, w.panes = append(o.results, res), append(w.panes, rulefile.Recording{Record: res.name, Expr: text})
		read := res.read(nil).String()
		if function == "rate" {
			// A long rate steps over a NaN sample; a NaN pane would spoil the whole sum.
			read = fmt.Sprintf("(%s == %[1]s)", read)
		}
		return fmt.Sprintf("sum_over_time(%s[%s:%s])", read, model.Duration(w.Width), model.Duration(w.Pane))
	}
	switch {
	case function == "rate":
		o.text = fmt.Sprintf("(%s / %d)", total("rate"), int64(w.Width/w.Pane))
	case function == "increase":
		o.text = fmt.Sprintf("(%s * %d)", total("rate"), int64(w.Pane/time.Second))
	case function == "sum_over_time", function == "count_over_time":
		o.text = total(function)
	case function == "avg_over_time" && at.view.op == 0:
		o.text = fmt.Sprintf("(%s / %s)", total("sum_over_time"), total("count_over_time"))
	default:
		return
	}
	if w.Replacement = o.text; possible {
		s.addOption(at, o)
	}
}

// paneResult finds or proposes the site's expression over one pane.
func (s *scope) paneResult(at *site, function string, pane time.Duration) (*result, string) {
	short := *at.view
	short.inner = &parser.Call{
		Func: parser.Functions[function],
		Args: parser.Expressions{&parser.MatrixSelector{VectorSelector: soleSelector(short.inner), Range: pane}},
	}
	e := short.variant(short.filter, short.kept)
	known := s.byKey[s.keyAt(e, at.reader.position)]
	if i := slices.IndexFunc(known, func(res *result) bool { return res.exists && res.def.position < at.reader.position }); i >= 0 {
		return known[i], e.String()
	}
	return s.propose(e, at.reader.position), e.String()
}
