package main

import (
	"fmt"
	"time"

	"github.com/coplan/coplan/memo"
)

// Each series gets one sample a second. The usage figures are illustrative.
const series = 1000

// work is the usage of a step that takes a nanosecond an operation.
func work(ops, workingBytes float64) memo.Usage {
	return memo.Usage{CPUOps: ops, LatencyMS: ops / 1e6, WorkingBytes: workingBytes}
}

// step adds a query-time step to a group twice: recomputed by each reader, and
// materialized for all the readers of one evaluation.
func step(g memo.GroupRef, id string, ops, resultBytes float64, inputs ...memo.Input) memo.GroupRef {
	plain := memo.Candidate{ID: id, Inputs: inputs, Usage: work(ops, resultBytes)}
	shared := plain
	shared.ID, shared.Keep, shared.Readers.MinimumQueries = id+"-materialized", memo.KeepEvaluation, 2
	shared.Usage.CPUOps, shared.Usage.StateBytes = ops+resultBytes/8, resultBytes
	return g.Add(plain, shared)
}

// chain is state that is built as data arrives, one pane at a time.
func chain(id string, arrivals memo.GroupRef, paneS int64, opsPerSample, bytesPerSeries float64, guarantee *memo.Error) memo.Candidate {
	const opsToSealPane = 1500
	return memo.Candidate{
		ID: id, Timing: memo.AtIngestion, Keep: memo.KeepAlways, Inputs: []memo.Input{arrivals.Input()}, Error: guarantee,
		Usage:   memo.Usage{CPUOps: series * (opsPerSample + opsToSealPane/float64(paneS))},
		Refresh: &memo.Refresh{WidthMS: 1000 * paneS},
		Panes:   &memo.Panes{WidthMS: 1000 * paneS, BytesPerPane: series * bytesPerSeries},
	}
}

func buildMemo() (*memo.Memo, error) {
	b := memo.NewBuilder(memo.Prices{CPUOp: 1.1244e-14, ScannedByte: 1.1244e-15, MemoryByteSecond: 1.1502e-15})
	b.Source(memo.Source{ID: "data", BytesPerSecond: 32 * series})
	raw := b.Group("samples").Add(memo.Candidate{
		ID: "scan", Scan: &memo.Scan{Source: "data", CPUOpsPerS: 12 * series, ScannedBytesPerS: 32 * series, LatencyMSPerS: 0.015},
	})
	arrivals := b.Group("arrivals").Add(memo.Candidate{ID: "ingest", Timing: memo.AtIngestion, Usage: memo.Usage{CPUOps: 14 * series}})

	addQuantile(b, raw, arrivals, "q1", "15m", 15*time.Minute, 10*time.Second)
	addQuantile(b, raw, arrivals, "q2", "1h", time.Hour, time.Minute)

	var states []memo.Input
	for _, name := range []string{"sum", "count"} {
		state := step(b.Group(name+"-1m"), name+"-build", 29*60*series, 56*series, raw.Last(time.Minute))
		panes := b.Group(name + "-panes").Add(chain(name+"-10s", arrivals, 10, 29, 56, nil))
		state.Add(memo.Candidate{ID: name + "-merge", Inputs: []memo.Input{panes.Last(time.Minute)}, Usage: work(6*500*series, 56*series)})
		states = append(states, state.Input())
	}
	avg := step(b.Group("avg-1m"), "avg", 2500*series, 64*series, states...)
	fine := step(b.Group("by-instance-region"), "sum-fine", 48*series+2500*150, 64*150, avg.Input())
	coarse := step(b.Group("by-instance"), "sum-coarse", 20*series+2500*50, 48*50, avg.Input())
	step(coarse, "roll-up", 20*150+2500*50, 48*50, fine.Input())
	b.Query("q3", memo.Every(10*time.Second), fine.Input()).Label("sum by (instance, region) (avg_over_time(data[1m]))")
	b.Query("q4", memo.Every(10*time.Second), coarse.Input()).Label("sum by (instance) (avg_over_time(data[1m]))")
	return b.Build()
}

// addQuantile offers a query the exact sort, and a merge from each chain whose
// panes fit its interval.
func addQuantile(b *memo.Builder, raw, arrivals memo.GroupRef, id, name string, window, every time.Duration) {
	rows := series * window.Seconds()
	result := b.Group("p90-" + name).Add(memo.Candidate{ID: "sort-" + name, Inputs: []memo.Input{raw.Last(window)}, Usage: work(75*rows, 8*rows)})
	for _, paneS := range []int64{10, 60} {
		if int64(every.Seconds())%paneS != 0 {
			continue
		}
		kll, dd, samples := fmt.Sprintf("kll-%ds", paneS), fmt.Sprintf("ddsketch-%ds", paneS), float64(paneS)
		if !b.Has(kll) {
			b.Group(kll).Add(
				chain(kll+"-k200", arrivals, paneS, 84, 16+8*samples, &memo.Error{Kind: "rank", Bound: 0.0133, FailureProbability: 0.01}),
				chain(kll+"-k400", arrivals, paneS, 90, 24+8*samples, &memo.Error{Kind: "rank", Bound: 0.0068, FailureProbability: 0.01}))
			b.Group(dd).Add(chain(dd+"-a0.02", arrivals, paneS, 210, 900, &memo.Error{Kind: memo.Relative, Bound: 0.02}))
		}
		merges := rows / samples
		result.Add(
			memo.Candidate{ID: "merge-" + name + "-" + kll, Inputs: []memo.Input{b.Group(kll).Last(window)}, Usage: work(merges*(40+4*samples), 5000*series)},
			memo.Candidate{ID: "merge-" + name + "-" + dd, Inputs: []memo.Input{b.Group(dd).Last(window)}, Usage: work(merges*900, 2000*series)})
	}
	b.Query(id, memo.Every(every), result.Input()).Accepts(0.05, 0.01).Label("quantile_over_time(0.9, data[" + name + "])")
}
