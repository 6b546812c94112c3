package space

import (
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/coplan/coplan/frontends/internal/sql/estimate"
	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/rel"
	"github.com/coplan/coplan/internal/human"
	"github.com/coplan/coplan/memo"
)

// A KMV sketch keeps the k smallest hashes of the values that it has seen.
const (
	nsSketchInsert = 65
	nsSketchMerge  = 10 // per hash kept
	nsSketchState  = 1000
	bytesPerHash   = 8
	maxHashes      = 1 << 22
)

// kmvFailure bounds the chance that a KMV sketch of k hashes is off by more than
// the relative error e: a Chernoff bound for each tail.
func kmvFailure(k int, e float64) float64 {
	n := e * e * float64(k-1)
	return math.Exp(-n/((1+e)*(2+e))) + math.Exp(-n/(2*(1-e)))
}

// counter is a query that counts distinct values in a recent window, and accepts an estimate.
type counter struct {
	*group
	query   *Query
	scan    *node
	shape   rel.Shape
	filter  []*rel.Expr
	counted *rel.Expr
	keys    []term
	// hashes is the size that meets its accuracy.
	hashes int
	// gridMS divides both ends of every window that it reads.
	gridMS int64
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

func (p *planner) asCounter(o *owner) *counter {
	q, r := o.query, o.query.Rel
	if q.Opaque != "" || q.Accuracy == nil || q.AdHoc || q.Schedule.EveryMS == 0 || r.Op != rel.Aggregate || len(r.Defs) != 1 {
		return nil
	}
	count, in := r.Defs[0], p.node(r.Input)
	if count.Expr.Name != "count" || count.Expr.Agg == nil || *count.Expr.Agg != (rel.AggCall{Distinct: true}) || in.windowMS == 0 {
		return nil
	}
	// The bound holds for the estimate itself, and not for what is computed or sorted from it.
	derived := func(e *rel.Expr) bool { return e.Kind != rel.Ref && slices.Contains(rel.ColumnsOf(e), count.Col) }
	if slices.ContainsFunc(q.Outputs, derived) || !sortsWithin(q.Order, rel.DefCols(r.Keys)) {
		return nil
	}
	c := &counter{group: p.group(p.node(r), nil), query: q, scan: in, shape: p.canon.Shape(in.scan), counted: count.Expr.Args[0]}
	c.filter = lists.Drop(in.filter, func(e *rel.Expr) bool { return estimate.Recent(e) > 0 })
	if slices.ContainsFunc(slices.Concat(c.filter, rel.DefExprs(r.Keys, r.Defs)), movesWithTime) {
		return nil
	}
	c.keys = lists.Map(r.Keys, func(k rel.Def) term { return term{c.shape.Of(k.Expr), k.Expr} })
	c.gridMS = gcd(gcd(q.Schedule.EveryMS, q.Schedule.PhaseMS), gcd(q.Schedule.StepMS, in.windowMS))
	c.hashes = sort.Search(maxHashes, func(k int) bool { return c.failure(k) <= q.Accuracy.FailureProbability })
	if c.hashes == maxHashes {
		return nil
	}
	return c
}

// movesWithTime reports whether e may differ between a row's arrival and the query.
func movesWithTime(e *rel.Expr) bool {
	return e.Any(func(x *rel.Expr) bool {
		return x.Kind == rel.Nested || x.Kind == rel.Call && (len(x.Args) == 0 || x.Name == "age")
	})
}

// bound is the greatest relative error that the memo's accuracy rule lets c have.
func (c *counter) bound() float64 { return c.query.Accuracy.MaxError / (1 + c.query.Accuracy.MaxError) }

// failure is the chance that c's result is out of bounds, by a union over its values.
func (c *counter) failure(hashes int) float64 {
	chance := kmvFailure(hashes, c.bound())
	if !c.query.PerValue {
		chance *= c.node.rows
	}
	return chance
}

// offerSketches lets windowed COUNT(DISTINCT) merge sketches that are built pane
// by pane as rows arrive, under its own keys or finer ones.
func (p *planner) offerSketches(owners []*owner) {
	same := func(c *counter) string {
		filter := rel.List(rel.Operator, "and", "", "(", ",", ")", c.filter...)
		return c.query.State + c.shape.Key + c.shape.Of(filter) + c.shape.Of(c.counted)
	}
	for _, cluster := range lists.GroupBy(lists.Found(owners, p.asCounter), same) {
		p.owner = &owner{name: p.owners.Unique("panes-" + Tag(same(cluster[0])))}
		arrivals := p.arrivals(cluster[0])
		for _, keys := range keySets(cluster) {
			readers := lists.Drop(cluster, func(c *counter) bool { return len(union(keys, c.keys)) > len(keys) })
			for _, width := range paneWidths(readers) {
				for _, sized := range lists.GroupBy(readers, func(c *counter) int { return c.hashes }) {
					p.addChain(arrivals, readers, keys, width, sized[0].hashes)
				}
			}
		}
	}
}

// keySets lists the counters' keys, and the union of them all.
func keySets(cluster []*counter) [][]term {
	var sets [][]term
	var all []term
	add := func(keys []term) {
		if !slices.ContainsFunc(sets, func(s []term) bool { return len(s) == len(keys) && len(union(s, keys)) == len(s) }) {
			sets = append(sets, keys)
		}
	}
	for _, c := range cluster {
		all = union(all, c.keys)
		add(c.keys)
	}
	add(all)
	return sets
}

// paneWidths is the readers' grids, closed under gcd.
func paneWidths(readers []*counter) []int64 {
	var widths []int64
	for _, c := range readers {
		for _, w := range widths {
			widths = append(widths, gcd(w, c.gridMS))
		}
		widths = slices.Compact(slices.Sorted(slices.Values(append(widths, c.gridMS))))
	}
	return widths
}

// arrivals is one second of the rows that pass c's conditions.
func (p *planner) arrivals(c *counter) *group {
	t := c.scan.scan.Table
	rows := t.RowsPerSecond * c.scan.join.Selectivity(c.filter...)
	g := newGroup(&node{owner: p.owner, name: "arrivals", label: "rows arriving in " + t.FullName(), rows: rows}, nil)
	a := &alt{Operator: Operator{Kind: Ingest, Label: g.node.label + where(c.filter)}, work: work{cpu: t.RowsPerSecond * (nsRow + nsOf(c.filter...))}}
	a.traits.Timing = memo.AtIngestion
	g.offer(a)
	return g
}

func (p *planner) addChain(arrivals *group, readers []*counter, terms []term, widthMS int64, hashes int) {
	keys := termExprs(terms)
	parts := append(lists.Map(terms, func(t term) string { return t.key }), fmt.Sprint(widthMS, " ", hashes))
	tag := Tag(slices.Sorted(slices.Values(parts))...)
	seconds := float64(widthMS) / 1000
	rows, counted := arrivals.node.rows*seconds, readers[0].counted
	states := p.est.Groups(keys, rows)
	kept := min(float64(hashes), max(1, rows/states), p.est.Distinct(counted))
	label := fmt.Sprintf("KMV sketches (k=%d) of %s%s, in panes of %s", hashes, short(counted.String()), by(keys), human.Span(widthMS))
	chain := newGroup(&node{owner: p.owner, name: tag, label: label, rows: states}, nil)
	build := &alt{Operator: Operator{Kind: Panes, Label: label}, inputs: []*group{arrivals}}
	build.work.cpu = arrivals.node.rows*(nsSketchInsert+nsHashGroup+nsKey*float64(len(keys))) + states*nsSketchState/seconds
	build.traits = memo.Candidate{
		Timing: memo.AtIngestion, Keep: memo.KeepAlways, Refresh: &memo.Refresh{WidthMS: widthMS},
		Panes: &memo.Panes{WidthMS: widthMS, BytesPerPane: states * (kept*bytesPerHash + rowOverhead)},
	}
	chain.offer(build)
	for _, c := range readers {
		if c.gridMS%widthMS != 0 || c.hashes > hashes {
			continue
		}
		merged := states * float64(c.scan.windowMS/widthMS)
		merge := &alt{
			Operator: Operator{Kind: MergePanes, Label: fmt.Sprintf("merge the last %s of sketches%s", human.Span(c.scan.windowMS), by(termExprs(c.keys)))},
			work:     work{cpu: merged * (nsSketchState + kept*nsSketchMerge), memory: c.node.rows * float64(hashes) * bytesPerHash},
			inputs:   []*group{chain},
			reads:    tag,
			window:   &memo.Window{WidthMS: c.scan.windowMS},
		}
		merge.traits.Error = &memo.Error{Kind: memo.Relative, Bound: c.bound(), FailureProbability: c.failure(hashes)}
		c.offer(merge)
	}
}
