// Package memogen makes memos for tests and benchmarks. The same arguments give
// the same memo. Usage figures are invented, not measured.
package memogen

import (
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/coplan/coplan/memo"
)

// Fargate is the price of a core and a byte of memory on AWS Fargate in us-east-1.
var Fargate = memo.Prices{CPUOp: 1.1244e-14, ScannedByte: 1.1244e-15, MemoryByteSecond: 1.1502e-15}

const (
	series     = 10_000
	rowsPerSec = 10 * series
	opsPerMS   = 1e6
)

// grouping is a set of labels, one bit each.
type grouping uint

const perSeries grouping = 1<<5 - 1

var labels = [...]struct {
	name   string
	values float64
}{{"cluster", 6}, {"job", 4}, {"route", 30}, {"status", 3}}

func (g grouping) size() float64 {
	if g == perSeries {
		return series
	}
	n := 1.0
	for i, l := range labels {
		if g&(1<<i) != 0 {
			n *= l.values
		}
	}
	return n
}

func (g grouping) String() string {
	if g == perSeries {
		return "series"
	}
	var names []string
	for i, l := range labels {
		if g&(1<<i) != 0 {
			names = append(names, l.name)
		}
	}
	return strings.Join(names, "+")
}

// family is a kind of mergeable state.
type family struct {
	name                 string
	bytes, insert, merge float64
	guarantee            *memo.Error
}

var (
	sums, counts = family{"sum", 16, 4, 6, nil}, family{"count", 16, 3, 6, nil}
	counters     = family{"counter", 48, 9, 14, nil}
	sketches     = []family{
		{"kll-small", 2400, 30, 1500, &memo.Error{Kind: "rank", Bound: 0.017, FailureProbability: 0.002}},
		{"kll-large", 9000, 38, 6000, &memo.Error{Kind: "rank", Bound: 0.0045, FailureProbability: 0.002}},
		{"dd-coarse", 1300, 45, 260, &memo.Error{Kind: memo.Relative, Bound: 0.04, FailureProbability: 0.002}},
		{"dd-fine", 2600, 47, 520, &memo.Error{Kind: memo.Relative, Bound: 0.02, FailureProbability: 0.002}},
	}
)

// panel is one query; its times are in seconds.
type panel struct {
	id, kind        string
	metric, divisor *metric
	by              grouping
	window, every   int64
	phi             float64
}

type metric struct {
	name   string
	panels []*panel
	// widths are the pane widths worth having, and groupings those worth keeping.
	widths    []int64
	groupings []grouping
}

type dashboard struct {
	*memo.Builder
	random *rand.Rand
}

// Dashboard returns a monitoring workload of sums, averages, quantiles, top-k,
// rates and ratios, about eight to a metric. Each can scan raw data or merge
// panes, roll up from finer groupings, and materialize any step.
func Dashboard(queries int, seed uint64) *memo.Memo {
	d := dashboard{memo.NewBuilder(Fargate), rand.New(rand.NewPCG(seed, uint64(queries)))}
	metrics := make([]*metric, max(2, (queries+4)/8))
	for i := range metrics {
		metrics[i] = &metric{name: fmt.Sprint("m", i)}
		d.Source(memo.Source{ID: metrics[i].name, BytesPerSecond: 2 * rowsPerSec})
	}
	panels := make([]*panel, queries)
	for i := range panels {
		panels[i] = d.draw(fmt.Sprint("q", i), metrics)
	}
	for _, m := range metrics {
		m.close()
	}
	for _, p := range panels {
		q := d.Query(p.id, memo.Every(time.Duration(p.every)*time.Second), d.root(p).Input())
		q.Label(fmt.Sprintf("%s by (%s) of %s[%ds]", p.kind, p.by, p.metric.name, p.window))
		if d.random.Float64() < 0.85 {
			q.Accepts(pick(d.random, 0.01, 0.05, 0.05, 0.05), 0.01)
		}
		if p.kind != "quantile" && p.kind != "spread" && d.random.Float64() < 0.3 {
			q.Within(5*time.Millisecond + time.Duration(p.window/gcd(p.window, p.every))*350*time.Microsecond)
		}
	}
	return must(d.Build())
}

func must(m *memo.Memo, err error) *memo.Memo {
	if err != nil {
		panic(err) // a generator's own bug
	}
	return m
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

func (d dashboard) draw(id string, metrics []*metric) *panel {
	r := d.random
	k := int(float64(len(metrics)) * math.Pow(r.Float64(), 1.5)) // some metrics are popular
	p := &panel{id: id, metric: metrics[k], phi: pick(r, 0.5, 0.75, 0.9, 0.99)}
	p.kind = pick(r, strings.Fields("sum sum sum avg avg quantile quantile quantile quantile topk topk rate rate ratio ratio spread")...)
	p.window = []int64{60, 100, 300, 600, 1200, 3600}[k%3+r.IntN(4)]
	p.every = pick(r, [][]int64{{1, 10, 20, 30}, {5, 20, 20, 60}}[k%2]...)
	for n := pick(r, 1, 1, 2, 2, 3); bits.OnesCount(uint(p.by)) < n; {
		p.by |= 1 << r.IntN(len(labels))
	}
	p.metric.panels = append(p.metric.panels, p)
	if p.kind == "ratio" {
		if p.divisor = metrics[(k+pick(r, 1, 1, 2, 5))%len(metrics)]; p.divisor != p.metric {
			p.divisor.panels = append(p.divisor.panels, p)
		}
	}
	return p
}

// close takes the gcds of the readers' grids, and the unions of two of their groupings.
func (m *metric) close() {
	for _, p := range m.panels {
		grid := gcd(p.window, p.every)
		for _, w := range m.widths {
			m.widths = append(m.widths, gcd(w, grid))
		}
		m.widths = slices.Compact(slices.Sorted(slices.Values(append(m.widths, grid))))
		for _, other := range m.panels {
			m.groupings = append(m.groupings, p.by|other.by)
		}
	}
	slices.Sort(m.groupings)
	m.groupings = slices.Compact(m.groupings)
	slices.SortStableFunc(m.groupings, func(a, b grouping) int { return bits.OnesCount(uint(a)) - bits.OnesCount(uint(b)) })
}

// finer lists the few groupings that by may be rolled up from.
func (m *metric) finer(by grouping) (list []grouping) {
	if by == perSeries {
		return nil
	}
	for _, g := range m.groupings {
		if g != by && g&by == by && len(list) < 3 {
			list = append(list, g)
		}
	}
	return append(list, perSeries)
}
