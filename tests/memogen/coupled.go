package memogen

import (
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"time"

	"github.com/coplan/coplan/memo"
)

// cloud is about what an operation, a scanned byte and a byte-second of memory cost to rent.
var cloud = memo.Prices{CPUOp: 1e-14, ScannedByte: 1e-15, MemoryByteSecond: 1e-15}

func between(random *rand.Rand, low, high float64) float64 { return low + (high-low)*random.Float64() }

func view(id string, bytes float64) memo.Candidate {
	return memo.Candidate{ID: id, Timing: memo.AtIngestion, Keep: memo.KeepAlways, Usage: memo.Usage{StateBytes: bytes}}
}

// Windows returns queries over many windows of one stream. Each scans for itself, merges
// panes, or joins a shared scan, which makes all of its readers pay and wait for the union.
func Windows(queries, scans int, seed uint64) *memo.Memo {
	random, b := rand.New(rand.NewPCG(seed, 11)), memo.NewBuilder(cloud)
	b.Source(memo.Source{ID: "stream", BytesPerSecond: 15_000})
	scan := &memo.Scan{Source: "stream", CPUOpsPerS: 1200, ScannedBytesPerS: 15_000, LatencyMSPerS: 0.01}
	raw := b.Group("raw").Add(memo.Candidate{ID: "scan", Scan: scan})
	for k := range scans {
		raw.Add(memo.Candidate{ID: fmt.Sprint("scan", k), Keep: memo.KeepEvaluation, Scan: scan, Usage: memo.Usage{StateBytes: 1e5}})
	}
	panes := view("pane", 0)
	panes.Panes = &memo.Panes{WidthMS: 20_000, BytesPerPane: 150_000}
	b.Group("panes").Add(panes)
	for q := range queries {
		name := fmt.Sprint("q", q)
		window := &memo.Window{OffsetMS: 20_000 * random.Int64N(360) * random.Int64N(2), WidthMS: 10_000 * (6 + random.Int64N(350))}
		seconds := float64(window.WidthMS) / 1000
		answer := b.Group(name).Add(memo.Candidate{
			ID: name + "/raw", Usage: memo.Usage{CPUOps: 100 * seconds}, Inputs: []memo.Input{{Group: "raw", Window: window}},
		})
		if window.WidthMS%panes.Panes.WidthMS == 0 {
			answer.Add(memo.Candidate{
				ID: name + "/panes", Usage: memo.Usage{CPUOps: 1500 * seconds}, Inputs: []memo.Input{{Group: "panes", Window: window}},
			})
		}
		query := b.Query(name, memo.Every(time.Duration(10+25*random.IntN(3))*time.Second), answer.Input())
		if random.IntN(2) == 0 {
			query.Within(time.Duration(between(random, 1.1, 3) * scan.LatencyMSPerS * seconds * float64(time.Millisecond)))
		}
	}
	return must(b.Build())
}

// Tenants returns queries that each compute alone or read one of a few views. A view needs
// several readers, and some pairs of them may not share it.
func Tenants(views, queries int, seed uint64) *memo.Memo {
	random, b := rand.New(rand.NewPCG(seed, 12)), memo.NewBuilder(cloud)
	stored := make([]memo.Candidate, views)
	readers := make([][]string, views)
	for v := range stored {
		stored[v] = view(fmt.Sprint("view", v), between(random, 2e5, 1e6))
		stored[v].Readers.MinimumQueries = 2 + random.IntN(min(7, queries/2))
	}
	for q := range queries {
		name := fmt.Sprint("q", q)
		answer := b.Group(name).Add(memo.Candidate{ID: name + "/alone", Usage: memo.Usage{CPUOps: between(random, 1e6, 3e6)}})
		for _, v := range random.Perm(views)[:min(5, views)] {
			answer.Add(memo.Candidate{
				ID: name + "/" + stored[v].ID, Usage: memo.Usage{CPUOps: between(random, 1e4, 5e5)},
				Inputs: []memo.Input{b.Group(stored[v].ID).Input()},
			})
			for _, other := range readers[v] {
				if random.IntN(5) == 0 {
					stored[v].Readers.IncompatibleOutputs = append(stored[v].Readers.IncompatibleOutputs, [2]string{other, name + ".out"})
				}
			}
			readers[v] = append(readers[v], name+".out")
		}
		b.Query(name, memo.Every(10*time.Second), answer.Input())
	}
	for _, c := range stored {
		b.Group(c.ID).Add(c)
	}
	return must(b.Build())
}

// Rates returns queries that each run at a rate of their own, and read one of a few results.
// A shared result runs as often as its most frequent reader.
func Rates(results, queries int, seed uint64) *memo.Memo {
	random, b := rand.New(rand.NewPCG(seed, 13)), memo.NewBuilder(cloud)
	for r := range results {
		name, work := fmt.Sprint("result", r), between(random, 2e6, 8e6)
		b.Group(name).Add(
			memo.Candidate{ID: name + "/own", Usage: memo.Usage{CPUOps: work}},
			memo.Candidate{ID: name + "/shared", Keep: memo.KeepEvaluation, Usage: memo.Usage{CPUOps: 1.25 * work}},
		)
	}
	for q := range queries {
		name := fmt.Sprint("q", q)
		for _, r := range random.Perm(results)[:min(4, results)] {
			b.Group(name).Add(memo.Candidate{
				ID: fmt.Sprint(name, "/", r), Usage: memo.Usage{CPUOps: between(random, 1e4, 5e5)},
				Inputs: []memo.Input{b.Group(fmt.Sprint("result", r)).Input()},
			})
		}
		b.Query(name, memo.Times(float64(10+random.IntN(3600))), b.Group(name).Input())
	}
	return must(b.Build())
}

// Pipelines returns queries with tight latency limits. Each stage of one may run wider, which is
// quicker and dearer, and a view can replace its first half.
func Pipelines(stages, queries int, seed uint64) *memo.Memo {
	random, b := rand.New(rand.NewPCG(seed, 14)), memo.NewBuilder(cloud)
	views := 2 + queries/3
	for v := range views {
		c := view(fmt.Sprint("view", v), float64(stages)*between(random, 2e5, 7e5))
		c.CompactionMS = between(random, 0, 30)
		b.Group(c.ID).Add(c)
	}
	for q := range queries {
		var inputs []memo.Input
		slowestMS := 0.0
		for stage := range stages {
			name, ms := fmt.Sprintf("q%d.%d", q, stage), between(random, 10, 100)
			for _, width := range []float64{1, 2, 4} {
				usage := memo.Usage{CPUOps: 1e4 * ms * math.Sqrt(width) * between(random, 0.9, 1.1), LatencyMS: ms / width}
				b.Group(name).Add(memo.Candidate{ID: fmt.Sprint(name, "x", width), Inputs: inputs, Usage: usage})
			}
			for k := 0; stage == stages/2 && k < 2; k++ {
				from := b.Group(fmt.Sprint("view", random.IntN(views))).Input()
				b.Group(name).Add(memo.Candidate{ID: fmt.Sprint(name, "/view", k), Inputs: []memo.Input{from}, Usage: memo.Usage{CPUOps: 1e5, LatencyMS: 5}})
			}
			inputs = []memo.Input{b.Group(name).Input()}
			slowestMS += ms
		}
		limit := time.Duration(between(random, 0.3, 0.5) * slowestMS * float64(time.Millisecond))
		b.Query(fmt.Sprint("q", q), memo.Every(10*time.Second), inputs...).Within(limit)
	}
	return must(b.Build())
}

// Cube returns queries for cuboids of a data cube. A cuboid is rolled up from one with
// one more dimension, and may be kept for the evaluation.
func Cube(dimensions, queries int, seed uint64) *memo.Memo {
	random, b := rand.New(rand.NewPCG(seed, 15)), memo.NewBuilder(cloud)
	base := 1<<dimensions - 1
	rows := []float64{1}
	for range dimensions {
		values := math.Round(3 * math.Pow(30, random.Float64()))
		for _, without := range rows {
			rows = append(rows, min(1e6, without*values))
		}
	}
	cuboid := func(set int) memo.GroupRef { return b.Group(fmt.Sprintf("cuboid%b", set)) }
	add := func(set, parent int, inputs ...memo.Input) {
		c := memo.Candidate{ID: fmt.Sprintf("roll%b/%b", set, parent), Inputs: inputs, Usage: memo.Usage{CPUOps: 10 * rows[parent]}}
		cuboid(set).Add(c)
		c.ID += "/kept"
		c.Keep = memo.KeepEvaluation
		c.Usage.CPUOps += 5 * rows[set]
		c.Usage.StateBytes = 32 * rows[set]
		cuboid(set).Add(c)
	}
	add(base, base)
	for set := range base {
		for d := range dimensions {
			if parent := set | 1<<d; parent != set {
				add(set, parent, cuboid(parent).Input())
			}
		}
	}
	for q := 0; q < queries; {
		if set := 1 + random.IntN(base); bits.OnesCount(uint(set)) <= 4 {
			b.Query(fmt.Sprint("q", q), memo.Every(10*time.Second<<(2*random.IntN(3))), cuboid(set).Input())
			q++
		}
	}
	return must(b.Build())
}
