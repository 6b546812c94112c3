package recording

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/promql/canon"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// A recorded series that ends while Prometheus is down, or whose rule fails, is
// never marked stale, and a selector goes on finding it. So a result is followed
// by a stamp, a rule that records the time, and its readers drop older samples.
// A short range would do that too, but a ruler that does not read its own writes
// would find nothing in it. Here it finds the last result with the last stamp.
var stampExpr, _ = workload.ParseExpr("vector(time())")

// stampOf finds or proposes the stamp of a result, or returns nil if it can have none.
func (s *scope) stampOf(res *result, by *reader) *result {
	if res.stamp != nil {
		return res.stamp
	}
	hash := sha256.Sum256(fmt.Appendf(nil, "%s %q", res.name, res.static))
	stamp := &result{name: fmt.Sprintf("coplan:evaluation:time_%x", hash[:4]), static: s.labels}
	switch writers := s.writers[stamp.name]; {
	case s.every >= workload.DefaultLookback:
		by.leave("at its interval, a ruler that does not read its own writes would find no result")
	case len(writers) == 1 && writers[0] > res.def.position && s.rules[writers[0]].rule.Group == res.home:
		res.stamp = s.rules[writers[0]].defines
	case !s.taken[stamp.name] && s.warm == 0 && s.define(stamp, stampExpr, by):
		res.stamp = stamp
	}
	return res.stamp
}

// sinceStamp is the selected series of a result, without those older than its stamp.
func (res *result) sinceStamp(series *parser.VectorSelector) parser.Expr {
	if res.stamp == nil {
		return series
	}
	old := &parser.BinaryExpr{Op: parser.LSS, LHS: call("timestamp", series), RHS: res.stampTime()}
	return &parser.BinaryExpr{Op: parser.LUNLESS, LHS: series, RHS: old}
}

func (res *result) stampTime() parser.Expr {
	return call("scalar", &parser.VectorSelector{Name: res.stamp.name})
}

// withoutStamp is the selector of a read that [result.sinceStamp] wrote, and any other expression without its parentheses.
func withoutStamp(e parser.Expr) parser.Expr {
	if b, ok := canon.Bare(e).(*parser.BinaryExpr); ok && b.Op == parser.LUNLESS {
		if v, ok := b.LHS.(*parser.VectorSelector); ok && strings.HasPrefix(b.RHS.String(), "timestamp("+v.String()+") < ") {
			return v
		}
	}
	return canon.Bare(e)
}

// loosen makes an option fit a reader in another group, which may run between a
// result and its stamp. It takes the last evaluation or, while that runs, the one before.
func (o *option) loosen(every time.Duration) {
	o.text = strings.Replace(o.text, o.results[0].stampTime().String(), fmt.Sprint("time() - ", 2*every.Seconds()), 1)
	o.results = o.results[:1]
}

func call(function string, args ...parser.Expr) *parser.Call {
	return &parser.Call{Func: parser.Functions[function], Args: args}
}

// selector selects the result's series, and no other rule's of the same name.
func (res *result) selector(extra []*labels.Matcher) *parser.VectorSelector {
	matchers := append(slices.Clone(extra), labels.MustNewMatcher(labels.MatchEqual, model.MetricNameLabel, res.name))
	for name, value := range res.static {
		if res.exists {
			matchers = append(matchers, labels.MustNewMatcher(labels.MatchEqual, name, value))
		}
	}
	selector := &parser.VectorSelector{Name: res.name, LabelMatchers: matchers}
	parsed, err := workload.ParseExpr(res.name)
	if err != nil || parsed.Type() != parser.ValueTypeVector || parsed.String() != res.name {
		selector.Name = "" // The name needs quotes.
	}
	return selector
}

// stripped is the result's series without the labels that its rule may have added.
func (res *result) stripped(series parser.Expr) parser.Expr {
	if res.extra.Empty() {
		return series
	}
	return res.extra.Not().Aggregate(parser.SUM, series)
}

// fitted is the text of a read, with the site's own metric name where that would be noticed.
func (at *site) fitted(read parser.Expr) string {
	if at.around.name == nameSeen && at.shape.name != "" {
		return fmt.Sprintf(`label_replace(%s, "__name__", %q, "", "")`, read, at.shape.name)
	}
	_, nameless := read.(*parser.AggregateExpr)
	if !nameless && (at.around.name == nameSeen || at.around.special) {
		return fmt.Sprintf("(%s * 1)", enclosed(read))
	}
	return enclosed(read)
}

// enclosed is the text of an expression as an operand.
func enclosed(e parser.Expr) string {
	switch e.(type) {
	case *parser.BinaryExpr, *parser.UnaryExpr:
		return "(" + e.String() + ")"
	}
	return e.String()
}
