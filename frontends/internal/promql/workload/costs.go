package workload

import (
	"cmp"
	"io"
	"maps"
	"slices"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/document"
	"github.com/coplan/coplan/frontends/internal/prices"
	"github.com/coplan/coplan/memo"
)

// Costs is what each step takes, and what that is worth.
type Costs struct {
	prices.List
	// RawStorage is where raw samples lie, at RawSampleBytes each.
	RawStorage     memo.Storage
	RawSampleBytes float64
	Operations     Operations
	// Functions replaces Operations.RangeSample for the range functions it names.
	Functions map[string]float64
	States    States
}

// Operations are in nanoseconds.
type Operations struct {
	// ScanSeries is to find and open one series, ScanSample to decode one sample.
	ScanSeries, ScanSample float64
	// RangeSample is a range function's work on one sample.
	RangeSample float64
	// SortSample is one comparison of a sort: n log2 n of them sort n values.
	SortSample float64
	// FunctionRow, AggregateRow and JoinRow are per series going in.
	FunctionRow, AggregateRow, JoinRow float64
	// OutputRow is per series that a selector, range function or aggregation gives.
	OutputRow float64
	// FilterRow is to test one series' labels, KeepRow to buffer it for other queries.
	FilterRow, KeepRow float64
	// IngestSample is to take one arriving sample to the states that want it.
	IngestSample float64
	// RecordSample is to store one sample of a recording rule.
	RecordSample float64
}

// States has the costs of each family of state.
type States struct{ Sum, Count, Min, Max, Counter, KLL, DDSketch, CountMin State }

// State is in nanoseconds.
type State struct {
	// Insert adds one sample; for count-min, to one row of counters.
	Insert float64
	// Seal closes one state of a pane.
	Seal float64
	// Merge takes in one state, and MergeByte each byte of it.
	Merge, MergeByte float64
	// Read gets the answer from one state.
	Read float64
}

// DefaultCosts returns the built-in prices, and times that "coplan-promql
// calibrate" measured: docs/runtime.md says where.
func DefaultCosts() Costs {
	return Costs{
		List:       prices.Default(),
		RawStorage: memo.Disk, RawSampleBytes: 2,
		Operations: Operations{
			ScanSeries: 4800, ScanSample: 39, RangeSample: 39, SortSample: 12,
			FunctionRow: 450, AggregateRow: 180, JoinRow: 830, OutputRow: 710,
			FilterRow: 37, KeepRow: 940, IngestSample: 27, RecordSample: 760,
		},
		Functions: map[string]float64{},
		States: States{
			Sum:      State{Insert: 6.6, Seal: 630, Merge: 63, Read: 5.3},
			Count:    State{Insert: 3, Seal: 920, Merge: 69, Read: 5.2},
			Min:      State{Insert: 3.8, Seal: 1200, Merge: 88, Read: 5.4},
			Max:      State{Insert: 5.8, Seal: 1200, Merge: 86, Read: 9.6},
			Counter:  State{Insert: 10, Seal: 1100, Merge: 97, Read: 19},
			KLL:      State{Insert: 130, Seal: 1100, Merge: 130, MergeByte: 10, Read: 17000},
			DDSketch: State{Insert: 60, Seal: 1600, Merge: 110, MergeByte: 0.6, Read: 880},
			CountMin: State{Insert: 0.62, Seal: 3900, Merge: 160, MergeByte: 0.16, Read: 130},
		},
	}
}

func (o *Operations) keys() document.Numbers {
	return document.Numbers{
		"scan_series": &o.ScanSeries, "scan_sample": &o.ScanSample, "range_sample": &o.RangeSample,
		"sort_sample": &o.SortSample, "function_row": &o.FunctionRow, "aggregate_row": &o.AggregateRow,
		"join_row": &o.JoinRow, "output_row": &o.OutputRow, "filter_row": &o.FilterRow, "keep_row": &o.KeepRow,
		"ingest_sample": &o.IngestSample, "record_sample": &o.RecordSample,
	}
}

func (s *States) keys() map[string]document.Numbers {
	keys := map[string]document.Numbers{}
	for name, state := range map[string]*State{
		"sum": &s.Sum, "count": &s.Count, "min": &s.Min, "max": &s.Max,
		"counter": &s.Counter, "kll": &s.KLL, "ddsketch": &s.DDSketch, "count_min": &s.CountMin,
	} {
		keys[name] = document.Numbers{"insert": &state.Insert, "seal": &state.Seal, "merge": &state.Merge,
			"merge_byte": &state.MergeByte, "read": &state.Read}
	}
	return keys
}

// ReadCosts reads a cost file. What it leaves out keeps its default.
func ReadCosts(path string) (Costs, error) {
	c := DefaultCosts()
	doc, err := document.ReadOne(path)
	if err != nil {
		return c, err
	}
	doc.Version(prices.Format)
	doc.Only("format", "prices", "raw_storage", "raw_sample_bytes", "operations", "functions", "states")
	c.Read(doc.Get("prices"))
	c.RawStorage = cmp.Or(memo.Storage(doc.Get("raw_storage").OneOf("memory", "disk")), c.RawStorage)
	c.RawSampleBytes = cmp.Or(doc.Get("raw_sample_bytes").Positive(), c.RawSampleBytes)
	c.Operations.keys().Read(doc.Get("operations").Object())
	functions := doc.Get("functions").Object().Only(slices.Sorted(maps.Keys(parser.Functions))...)
	for _, name := range functions.Keys() {
		c.Functions[name] = functions.Get(name).Required().Number()
	}
	families := c.States.keys()
	states := doc.Get("states").Object().Only(slices.Sorted(maps.Keys(families))...)
	for _, name := range states.Keys() {
		families[name].Read(states.Get(name).Object())
	}
	return c, doc.Err()
}

// Write writes a cost file, without the prices.
func (c Costs) Write(w io.Writer) error {
	return writeYAML(w, struct {
		Format         string
		RawStorage     memo.Storage `yaml:"raw_storage"`
		RawSampleBytes float64      `yaml:"raw_sample_bytes"`
		Operations     document.Numbers
		Functions      map[string]float64 `yaml:",omitempty"`
		States         map[string]document.Numbers
	}{prices.Format, c.RawStorage, c.RawSampleBytes, c.Operations.keys(), c.Functions, c.States.keys()})
}
