package recording

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/promql/canon"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// panel is one query of a dashboard.
type panel struct {
	query *workload.Query
	// text is as in the file, and from and to are the place of its JSON string.
	text     string
	from, to int
	// fixed is the text that a rewrite starts from: with the window that was
	// asked for in place of Grafana's, if that can be done throughout.
	fixed string
	// masked has a duration, as long as the variable, for each variable in
	// brackets of fixed. root is parsed from it.
	masked string
	root   parser.Expr
	// obstacle says why the panel is left as it is, or is "".
	obstacle string
	// sparse is set if its samples are too far apart for the fixed window.
	sparse bool
}

const variablePattern = `\$\{[^}]*\}|\$\w+|\[\[[\w:]+\]\]`

var (
	variable       = regexp.MustCompile(variablePattern)
	variableWindow = regexp.MustCompile(`\[\s*(` + variablePattern + `)\s*\]`)
	// zoomWindow is one that Grafana works out from the width of the panel.
	zoomWindow = regexp.MustCompile(`\[\s*\$(__(rate_)?interval|\{__(rate_)?interval\})\s*\]`)
)

// scaleFree are the range functions whose values do not grow with the window.
var scaleFree = []string{"rate", "irate", "deriv", "avg_over_time"}

func (p *panel) perSecond() float64 { return p.query.Schedule.Evaluations() }

// setText gives the panel its expression. Window is Options.FixedWindow.
func (p *panel) setText(text string, window time.Duration) {
	p.text = text
	p.parse(text)
	if window > 0 && !p.sparse && p.fixable() {
		p.parse(zoomWindow.ReplaceAllLiteralString(text, "["+model.Duration(window).String()+"]"))
	}
}

func (p *panel) parse(text string) {
	p.fixed = text
	p.masked = variableWindow.ReplaceAllStringFunc(text, func(window string) string {
		return "[" + strings.Repeat("0", len(window)-len("[5m]")) + "5m]"
	})
	p.root, _ = workload.ParseExpr(p.masked)
	// A variable in quotes may still name a label, or close its string and add matchers.
	if p.root == nil || !slices.Equal(labelNames(p.root), labelNames(p.valued(text))) {
		p.obstacle = cmp.Or(p.obstacle, "it has a variable outside the values of labels and whole windows")
	}
}

// labelNames lists those that an expression selects, groups or joins by.
func labelNames(e parser.Expr) (names []string) {
	for node := range canon.Nodes[parser.Node](e) {
		switch n := node.(type) {
		case *parser.VectorSelector:
			for _, m := range n.LabelMatchers {
				names = append(names, m.Name)
			}
		case *parser.AggregateExpr:
			names = append(names, n.Grouping...)
		case *parser.BinaryExpr:
			if m := n.VectorMatching; m != nil {
				names = slices.Concat(names, m.MatchingLabels, m.Include)
			}
		}
	}
	return names
}

// fixable reports whether all the variable windows are Grafana's own, and give values that a fixed one would too.
func (p *panel) fixable() bool {
	if p.root == nil {
		return false
	}
	fixable := 0
	for call := range canon.Nodes[*parser.Call](p.root) {
		if slices.Contains(scaleFree, call.Func.Name) {
			window, ok := call.Args[0].(*parser.MatrixSelector)
			if ok && zoomWindow.MatchString(p.fixed[window.PositionRange().Start:window.EndPos]) {
				fixable++
			}
		}
	}
	return fixable > 0 && fixable == len(variableWindow.FindAllString(p.fixed, -1))
}

// valued parses the panel's text, or a part of it, with the variables filled in.
func (p *panel) valued(text string) parser.Expr {
	e, err := workload.ParseExpr(p.query.Target.Expand(text))
	if err != nil {
		return p.query.Expr // A value has broken out of its string: only the whole means anything.
	}
	return e
}

func (p *panel) reader(position int) *reader {
	rd := &reader{text: p.fixed, root: p.root, panel: p, position: position, obstacle: p.obstacle}
	rd.around = surroundings{name: nameSeen, drawn: true}
	switch {
	case p.perSecond() == 0:
		rd.leave("it is not in the query log")
	case p.sparse && p.fixable():
		rd.leave(fmt.Sprintf("--fixed-window would hold fewer than %d of its samples", leastSamples))
	case p.fixed != p.masked && p.fixable():
		rd.leave("its window changes with the zoom; --fixed-window fixes it")
	case p.fixed != p.masked:
		rd.leave("its window is a variable, and a fixed one would mean something else")
	}
	return rd
}

// admits reports whether a site of the panel may be replaced. One with
// variables may only filter a recorded result by them, so it loses its key.
func (p *panel) admits(at *site) bool {
	text := p.fixed[at.from:at.to]
	switch {
	case text != p.masked[at.from:at.to]:
		return false
	case canon.Any(at.expr, canon.MayLookAhead):
		at.reader.leave("with @ or a negative offset, a step may read samples that a rule could not yet see")
		return false
	case canon.Any(at.expr, canon.Ranks):
		at.reader.leave("it shows the order of topk, which a recorded series loses")
		return false
	case variable.MatchString(text) && strings.Contains(text, "`"):
		at.reader.leave("between backticks, a variable's value is not read as it would be between quotes")
		return false
	case variable.MatchString(text):
		at.key = ""
		return at.view != nil && !variable.MatchString(at.view.family)
	}
	return true
}
