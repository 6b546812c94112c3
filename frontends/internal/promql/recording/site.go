package recording

import (
	"cmp"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/promql/canon"
	"github.com/coplan/coplan/frontends/internal/promql/estimate"
	"github.com/coplan/coplan/frontends/internal/promql/rulefile"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// reader is an expression that may be rewritten: a rule's, a panel's, or that
// of a result that is not recorded yet.
type reader struct {
	text string
	root parser.Expr
	rule *rulefile.Rule
	// panel is set for a dashboard's query, whose root has stand-ins for variables.
	panel *panel
	// position orders the rules of all files. A result not yet recorded has
	// that of the first rule that could read it.
	position int
	// defines is the result that the expression gives, if it is recorded.
	defines *result
	// around is what is noticed of the whole result, and hidden the selectors
	// that are read outside root.
	around surroundings
	hidden []workload.Selector
	// pinned is set if it must neither gain an input nor a reader in its group.
	pinned bool
	// obstacle is the first reason found to leave some of it alone.
	obstacle string

	// sites are the outermost; all has the nested ones too.
	sites, all []*site
}

func (rd *reader) leave(reason string) { rd.obstacle = cmp.Or(rd.obstacle, reason) }

// site is a subexpression that a read of recorded series could replace.
type site struct {
	reader *reader
	expr   parser.Expr
	// from and to are its place in the reader's text, with its parentheses.
	from, to int
	key      string
	shape    shape
	view     *view
	around   surroundings
	work     estimate.Work
	children []*site
	// isPlaced is set once placed has held.
	isPlaced bool

	options []*option
	// chosen is nil if the plan computes the site in place.
	chosen *option
}

// findSites walks down from an expression, and returns the outermost sites.
func (r *round) findSites(rd *reader, outer parser.Expr, around surroundings) []*site {
	e := withoutStamp(outer)
	var inner []*site
	for _, o := range operands(e, around) {
		if o.closed == "" {
			inner = append(inner, r.findSites(rd, o.expr, o.surroundings)...)
		} else if computesSeries(o.expr) {
			rd.leave(o.closed)
		}
	}
	if !computesSeries(e) {
		return inner
	}
	place := outer.PositionRange()
	s := &site{reader: rd, expr: e, from: int(place.Start), to: int(place.End), shape: shapeOf(e), around: around,
		children: inner}
	switch {
	case around.ordered && !s.shape.key.Empty():
		rd.leave("the order of its series decides a tie or is shown, and recording changes it")
		return inner
	case !s.shape.recordable():
		rd.leave("a part of it could fail or mix metric names, and so cannot be recorded")
		return inner
	case rd.panel != nil && !s.placed(): // A rule's is checked only if it gets an option.
		return inner
	}
	s.key, s.view = r.keyAt(e, rd.position), r.viewAt(e, rd.position)
	if rd.panel != nil && !rd.panel.admits(s) {
		return inner
	}
	s.work = r.work(rd, e)
	rd.all = append(rd.all, s)
	return []*site{s}
}

// computesSeries reports whether e is an instant vector that does something with what it selects.
func computesSeries(e parser.Expr) bool {
	_, bare := canon.Bare(e).(*parser.VectorSelector)
	return !bare && e.Type() == parser.ValueTypeVector && len(metrics(e)) > 0
}

// work is that of an expression within a reader: for a panel, with its variables' values.
func (r *round) work(rd *reader, e parser.Expr) estimate.Work {
	if rd.panel != nil {
		e = rd.panel.valued(e.String())
	}
	return r.prices.Of(e)
}

// placed makes sure that the parser's positions cut out just this expression.
func (s *site) placed() bool {
	text := s.reader.parsedText()
	if s.from < 0 || s.to > len(text) || s.from >= s.to {
		return false
	}
	cut, err := workload.ParseExpr(text[s.from:s.to])
	return err == nil && canon.Key(cut) == canon.Key(s.expr)
}
