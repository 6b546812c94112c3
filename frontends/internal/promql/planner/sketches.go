package planner

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/accuracy"
	"github.com/coplan/coplan/frontends/internal/promql/estimate"
	"github.com/coplan/coplan/frontends/internal/promql/labelset"
	"github.com/coplan/coplan/internal/human"
	"github.com/coplan/coplan/memo"
)

var errorOf = map[Family]kinds{KLL: rankError, DDSketch: relativeError, CountMin: streamError}

// sketchReader is a term that one family of sketch can estimate.
type sketchReader struct {
	*term
	// summary has no size yet. It is over window of a stream, or else over vector.
	summary summary
	window  memo.Window
	vector  *term

	function string
	param    float64
	// estimates is how many values the sketches are asked for.
	estimates float64
	wishes    []wish
}

// wish is a query's target for one estimate, and the smallest sketch that meets it.
type wish struct {
	query int
	target
	size Size
}

// addSketches offers quantile and heavy-hitter sketches to the queries that accept their error.
func (b *builder) addSketches() {
	readers := map[*term][]*sketchReader{}
	for _, t := range b.terms {
		readers[t] = b.sketchReaders(t)
	}
	for _, q := range b.queries {
		if q.Accuracy != nil {
			q.makeWishes(readers)
		}
	}
	var families buckets[string, *sketchReader]
	for _, t := range b.terms {
		for _, r := range readers[t] {
			if len(r.wishes) > 0 {
				families.add(r.subject()+r.summary.scope, r)
			}
		}
	}
	for _, family := range families.all {
		var sizes []Size
		for _, r := range family {
			for _, w := range r.wishes {
				sizes = append(sizes, w.size)
			}
		}
		sizes = levels(sizes)
		for i := range sizes {
			b.addSize(family, sizes[i], sizes[i+1:])
		}
	}
}

func (r *sketchReader) subject() string {
	if r.vector == nil {
		return r.summary.subject()
	}
	return fmt.Sprintf("%s of %s, %s", r.summary.Family.name(), r.vector.label, r.summary.Grouping)
}

func (b *builder) sketchReaders(t *term) []*sketchReader {
	quantile, ok := t.quantile()
	if !ok {
		return b.topReader(t)
	}
	kll := sketchReader{term: t, param: quantile, estimates: t.rows, summary: summary{states: t.rows}}
	if e := t.aggregation(); e != nil {
		kll.function, kll.vector = "quantile", t.args[0]
		kll.summary.Grouping, kll.summary.scope, kll.summary.series.Shape = new(labelset.Grouping(e)), t.scope, t.args[0].shape
	} else {
		kll.function, kll.window, kll.summary.stream = t.function(), t.reads[0].window, t.reads[0].stream
	}
	dd := kll
	kll.summary.Family, dd.summary.Family = KLL, DDSketch
	return []*sketchReader{&kll, &dd}
}

// topReader recognises topk of the sums or counts of series, or of their sums by some labels.
func (b *builder) topReader(t *term) []*sketchReader {
	e := t.aggregation()
	if e == nil || e.Op != parser.TOPK {
		return nil
	}
	k, literal := e.Param.(*parser.NumberLiteral)
	s := summary{State: State{Family: CountMin, Grouping: new(labelset.Grouping(e))}}
	items, leaf := t.args[0], t.args[0]
	if sum := items.aggregation(); sum != nil && sum.Op == parser.SUM && labelset.Grouping(sum).Covers(*s.Grouping) {
		leaf, s.Item = items.args[0], new(labelset.Grouping(sum))
	}
	switch leaf.function() {
	case "sum_over_time":
		s.needs = []string{nonNegative}
	case "count_over_time":
		s.Counts = true
	default:
		return nil
	}
	if !literal || !(k.Val >= 1 && k.Val <= maxCountMinWidth) || !s.Counts && !leaf.reads[0].series.NonNegative {
		return nil
	}
	s.stream, s.states = leaf.reads[0].stream, b.sizes.Group(items.shape, *s.Grouping).Rows
	return []*sketchReader{{term: t, summary: s, window: leaf.reads[0].window, function: "topk", param: k.Val,
		estimates: items.rows}}
}

// makeWishes splits the query's budget in each way that a plan might.
func (q *query) makeWishes(readers map[*term][]*sketchReader) {
	var usable buckets[Family, *sketchReader]
	for t, k := range q.usableKinds() { // each reader's wishes come in order all the same
		for _, r := range readers[t] {
			if k&errorOf[r.summary.Family] != 0 {
				usable.add(r.summary.Family, r)
			}
		}
	}
	for family, all := range usable.all {
		for _, r := range all {
			for shares := 1; shares <= len(all); shares++ {
				t := target{maxError: q.Accuracy.MaxError, failure: q.Accuracy.FailureProbability, shares: shares,
					values: q.valuesOf(r)}
				if family == CountMin {
					t.top = int(r.param)
				}
				if size, ok := sizeFor(family, t); ok && (shares < maxSizes || shares == len(all)) {
					r.wishes = append(r.wishes, wish{q.index, t, size})
				}
			}
		}
	}
}

// valuesOf is how many of the reader's estimates must hold at once for the query.
func (q *query) valuesOf(r *sketchReader) float64 {
	return min(r.estimates, cmp.Or(q.Accuracy.Values, r.estimates))
}

// served returns, for each query that the size serves, the finest split that it allows.
func (r *sketchReader) served(size Size) (wishes []wish, users queries) {
	for _, w := range r.wishes {
		if !size.meets(w.size) {
			continue
		}
		if users.has(w.query) {
			wishes = wishes[:len(wishes)-1]
		}
		wishes, users = append(wishes, w), users.with(w.query)
	}
	return wishes, users
}

// addSize adds the sketches of one size, and the estimates that read them.
func (b *builder) addSize(family []*sketchReader, size Size, smaller []Size) {
	if b.stopped() {
		return
	}
	s := family[0].summary
	s.Size = size
	var windows buckets[memo.Window, *sketchReader]
	var uses []paneUse
	for _, r := range family {
		if _, users := r.served(size); len(users) > 0 {
			windows.add(r.window, r)
			uses = append(uses, b.paneUses(users, r.window, func(q int) bool {
				return slices.ContainsFunc(r.wishes, func(w wish) bool {
					return w.query == q && size.meets(w.size) &&
						!slices.ContainsFunc(smaller, func(o Size) bool { return size.meets(o) && o.meets(w.size) })
				})
			})...)
		}
	}
	var chains []*chain
	if family[0].vector == nil {
		chains = b.chains(s, uses)
	}
	for _, readers := range windows.all {
		if b.stopped() {
			return
		}
		in := b.windowSketches(s, readers, chains)
		for _, r := range readers {
			b.addEstimates(r, s.State, in)
		}
	}
}

// windowSketches adds the ways to get the sketches of the readers' one window.
func (b *builder) windowSketches(s summary, readers []*sketchReader, chains []*chain) input {
	var users queries
	for _, r := range readers {
		_, served := r.served(s.Size)
		users = users.with(served...)
	}
	r := readers[0]
	key, label := r.subject(), r.subject()
	build := &candidate{op: Op{Kind: Summarize, Selector: s.selector, State: s.State, Window: r.window}, only: users}
	var values float64
	if r.vector != nil {
		values, build.inputs = r.vector.rows, []input{{group: r.vector.group, blocks: anyError}}
	} else {
		values = s.series.PerSecond() * float64(r.window.WidthMS) / 1000
		build.inputs = []input{b.samples(read{stream: s.stream, window: r.window}, nil)}
		build.inputs[0].needs = s.needs
		// Ids hash the key, so its durations stay in PromQL's notation.
		key += ", over " + Span(r.window, func(ms int64) string { return model.Duration(min(ms, 9e12) * 1e6).String() })
		label += ", over " + Span(r.window, human.Span)
	}
	g, _ := b.group("sketch "+key+s.scope, label)
	g.rows, build.bytes = s.states, s.states*stateBytes(s.State, values/s.states, s.series.Spread, s.series.NonNegative)
	costs := b.stateCosts(s.State)
	work := values*costs.Insert + s.states*costs.Seal
	if r.vector != nil {
		work += values * b.costs.Operations.AggregateRow
	}
	from := []*candidate{b.add(g, s.slug()+"-build", "build "+s.String(), work, build)}
	for _, ch := range chains {
		if c, label, work := b.merge(ch, s, r.window, users); c != nil {
			c.bytes = build.bytes
			from = append(from, b.add(g, s.slug()+"-panes-"+ch.group.id, label, work, c))
		}
	}
	return input{group: g, from: from}
}

// Span writes a window as PromQL does, with durations in some notation.
func Span(w memo.Window, duration func(ms int64) string) string {
	if w.OffsetMS > 0 {
		return duration(w.WidthMS) + " offset " + duration(w.OffsetMS)
	}
	return duration(w.WidthMS)
}

// addEstimates carries the error on the estimate, not on the sketch: two quantiles
// of one sketch are two errors, and each takes a share of the budget.
func (b *builder) addEstimates(r *sketchReader, state State, in input) {
	wishes, users := r.served(state.Size)
	type promise struct {
		memo.Error
		values float64
	}
	var made []promise
	for _, w := range wishes {
		p := promise{guarantee(state, w.target), w.values}
		if p.FailureProbability == 0 {
			p.values = r.estimates
		}
		if slices.Contains(made, p) {
			continue
		}
		made = append(made, p)
		c := &candidate{op: Op{Kind: Estimate, Expr: r.expr, State: state, Function: r.function, Param: r.param},
			inputs: []input{in}}
		c.Error, c.enforced = &p.Error, true
		c.only = users.where(func(i int) bool {
			q := b.queries[i]
			return q.valuesOf(r) <= p.values &&
				accuracy.EqualShares{}.Shares(&memo.Query{Accuracy: q.target()}, accuracy.Value{Error: p.Error}) > 0
		})
		work := r.summary.states*b.stateCosts(state).Read + r.rows*b.costs.Operations.OutputRow
		name := state.slug()
		if p.FailureProbability > 0 { // One sketch can make several promises.
			name += "-" + digest(fmt.Sprintf("%.6g %.6g", p.FailureProbability, p.values), variantDigits)
		}
		b.add(r.group, name, "estimate from "+state.String(), work, c)
	}
	if state.Family == DDSketch && !r.summary.series.NonNegative {
		name := r.summary.selector.Metric()
		if r.vector != nil {
			name = r.vector.label
		}
		b.sizes.Assume(estimate.OneSign, name)
	}
}
