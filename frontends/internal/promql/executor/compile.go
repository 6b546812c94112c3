package executor

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/frontends/internal/promql/planner"
	"github.com/coplan/coplan/frontends/internal/promql/summary"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

var (
	givesSamples = []planner.Kind{planner.Scan, planner.Buffer}
	givesValue   = []planner.Kind{planner.Evaluate, planner.Filter, planner.RollUp, planner.Estimate, planner.Combine}
)

// readable is the kinds of node that may serve each input of a node, unless it is a view or takes values.
var readable = map[planner.Kind][]planner.Kind{
	planner.Scan: nil, planner.Ingest: nil, planner.Buffer: {planner.Ingest},
	planner.Panes: givesSamples, planner.Evaluate: givesSamples, planner.Summarize: givesSamples,
	planner.Filter: givesValue, planner.RollUp: givesValue,
	planner.Merge: {planner.Panes}, planner.Combine: {planner.Panes},
	planner.Estimate: {planner.Summarize, planner.Merge},
}

// compile checks that the node can run on what its inputs give, and prepares it.
func (n *node) compile(planned coplan.Node) (err error) {
	if n.Op == nil {
		return errors.New("it is not in the catalog")
	}
	allowed, known := readable[n.Kind]
	switch {
	case !known:
		return fmt.Errorf("the runtime has no operation %q", n.Kind)
	case n.Kind == planner.Panes && n.Candidate.View():
		allowed = []planner.Kind{planner.Ingest}
	case n.Kind == planner.Evaluate && len(n.Args) > 0, n.Kind == planner.Summarize && n.Window.WidthMS == 0:
		allowed = givesValue
	}
	if n.Kind != planner.Evaluate && len(n.inputs) != min(len(allowed), 1) {
		return fmt.Errorf("%s has %d inputs", n.Kind, len(n.inputs))
	}
	for _, in := range n.inputs {
		if !slices.Contains(allowed, in.Kind) {
			return fmt.Errorf("%s cannot read %s", n.Kind, in.Kind)
		}
		if in.State.Family != "" && !slices.Contains(givesValue, in.Kind) &&
			(in.State.Family != n.State.Family || in.State.Size != n.State.Size) {
			return fmt.Errorf("it wants %v, and its input has %v", n.State, in.State)
		}
		if in.Kind == planner.Panes && (n.Window.WidthMS%in.PaneMS != 0 || n.Window.OffsetMS%in.PaneMS != 0) {
			return fmt.Errorf("panes of %d ms do not make up its window", in.PaneMS)
		}
	}
	if n.State.Family != "" {
		if _, err := summary.New(n.State); err != nil {
			return err
		}
	}
	if planned.Window != nil {
		n.window = *planned.Window
	}
	if n.Candidate.Panes != nil {
		n.retention = planned.Panes * n.Candidate.Panes.WidthMS
	}
	if n.Kind == planner.Evaluate || n.Kind == planner.RollUp {
		n.text = n.Template(func(i int) parser.Expr { return Argument(i, n.Args[i].Type()) }).String()
		_, err = workload.Parser.ParseExpr(n.text)
	}
	return err
}

// argumentLabel marks the selectors that stand for computed operands. Their
// matcher is a pattern, so that absent takes no label from it.
const argumentLabel = "__coplan_argument__"

// Argument is an expression that reads the i-th vector of [Arguments].
func Argument(i int, t parser.ValueType) parser.Expr {
	var e parser.Expr = &parser.VectorSelector{LabelMatchers: []*labels.Matcher{labels.MustNewMatcher(labels.MatchRegexp, argumentLabel, strconv.Itoa(i))}}
	if t == parser.ValueTypeScalar {
		e = &parser.Call{Func: parser.Functions["scalar"], Args: parser.Expressions{e}}
	}
	return e
}
