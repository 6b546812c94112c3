package workload

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/prometheus/prometheus/promql/parser"
	"go.yaml.in/yaml/v3"

	"github.com/coplan/coplan/memo"
)

const costsFormat = "coplan-costs/1"

var errOneDocument = errors.New("the file must hold exactly one document")

// Costs is what each step takes, and what that is worth.
type Costs struct {
	// PriceList names Prices: a built-in list or a file.
	PriceList string
	// Prices are in dollars. A CPU operation is a nanosecond.
	Prices memo.Prices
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

// DefaultPriceList is the price list used where none is named.
const DefaultPriceList = "aws-fargate-us-east-1"

// priceLists are on-demand prices per vCPU-second and GiB-second. Reading a byte
// counts as a tenth of a nanosecond, and a task's own disk is free.
var priceLists = map[string]memo.Prices{
	DefaultPriceList: {CPUOp: 1.1244e-14, ScannedByte: 1.1244e-15, MemoryByteSecond: 1.235e-6 / (1 << 30)},
}

// DefaultCosts returns the built-in prices, and times that "coplan-promql
// calibrate" measured: docs/runtime.md says where.
func DefaultCosts() Costs {
	return Costs{
		PriceList: DefaultPriceList, Prices: priceLists[DefaultPriceList],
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

// numbers maps the keys of one section of a cost file to their places.
type numbers map[string]*float64

func priceKeys(p *memo.Prices) numbers {
	return numbers{
		"cpu_op": &p.CPUOp, "scanned_byte": &p.ScannedByte, "request": &p.Request,
		"memory_byte_second": &p.MemoryByteSecond, "disk_byte_second": &p.DiskByteSecond,
	}
}

func (o *Operations) keys() numbers {
	return numbers{
		"scan_series": &o.ScanSeries, "scan_sample": &o.ScanSample, "range_sample": &o.RangeSample,
		"sort_sample": &o.SortSample, "function_row": &o.FunctionRow, "aggregate_row": &o.AggregateRow,
		"join_row": &o.JoinRow, "output_row": &o.OutputRow, "filter_row": &o.FilterRow, "keep_row": &o.KeepRow,
		"ingest_sample": &o.IngestSample, "record_sample": &o.RecordSample,
	}
}

func (s *States) keys() map[string]numbers {
	keys := map[string]numbers{}
	for name, state := range map[string]*State{
		"sum": &s.Sum, "count": &s.Count, "min": &s.Min, "max": &s.Max,
		"counter": &s.Counter, "kll": &s.KLL, "ddsketch": &s.DDSketch, "count_min": &s.CountMin,
	} {
		keys[name] = numbers{"insert": &state.Insert, "seal": &state.Seal, "merge": &state.Merge, "merge_byte": &state.MergeByte, "read": &state.Read}
	}
	return keys
}

func (n numbers) read(o object) {
	for _, key := range o.only(slices.Sorted(maps.Keys(n))...).keys() {
		if place := n[key]; place != nil {
			*place = o.get(key).required().number()
		}
	}
}

// ReadCosts reads a cost file. What it leaves out keeps its default.
func ReadCosts(path string) (Costs, error) {
	c := DefaultCosts()
	doc, err := readOne(path)
	if err != nil {
		return c, err
	}
	doc.version(costsFormat)
	doc.only("format", "prices", "raw_storage", "raw_sample_bytes", "operations", "functions", "states")
	c.readPrices(doc.get("prices"))
	c.RawStorage = cmp.Or(memo.Storage(doc.get("raw_storage").oneOf("memory", "disk")), c.RawStorage)
	c.RawSampleBytes = cmp.Or(doc.get("raw_sample_bytes").positive(), c.RawSampleBytes)
	c.Operations.keys().read(doc.get("operations").object())
	functions := doc.get("functions").object().only(slices.Sorted(maps.Keys(parser.Functions))...)
	for _, name := range functions.keys() {
		c.Functions[name] = functions.get(name).required().number()
	}
	families := c.States.keys()
	states := doc.get("states").object().only(slices.Sorted(maps.Keys(families))...)
	for _, name := range states.keys() {
		families[name].read(states.get(name).object())
	}
	if doc.file.err != nil {
		return c, doc.file.err
	}
	return c, nil
}

func (c *Costs) readPrices(v value) {
	if v.isObject() {
		c.PriceList = v.file.path
		priceKeys(&c.Prices).read(v.object())
	} else if !v.absent() {
		c.PriceList = v.oneOf(slices.Sorted(maps.Keys(priceLists))...)
		c.Prices = priceLists[c.PriceList]
	}
}

// SetPrices takes the prices of a built-in list, or of a file: a cost file, or
// its "prices" section alone.
func (c *Costs) SetPrices(nameOrPath string) error {
	if prices, ok := priceLists[nameOrPath]; ok {
		c.PriceList, c.Prices = nameOrPath, prices
		return nil
	}
	doc, err := readOne(nameOrPath)
	if errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("%w; the built-in price lists are: %s", err, strings.Join(slices.Sorted(maps.Keys(priceLists)), ", "))
	} else if err != nil {
		return err
	}
	if doc.version(costsFormat); doc.has("prices") || doc.has("format") {
		c.readPrices(doc.get("prices").required())
	} else {
		c.readPrices(doc.value)
	}
	if doc.file.err != nil {
		return doc.file.err
	}
	return nil
}

// Write writes a cost file, without the prices.
func (c Costs) Write(w io.Writer) error {
	encoder := yaml.NewEncoder(w)
	encoder.SetIndent(2)
	return cmp.Or(encoder.Encode(struct {
		Format         string
		RawStorage     memo.Storage `yaml:"raw_storage"`
		RawSampleBytes float64      `yaml:"raw_sample_bytes"`
		Operations     numbers
		Functions      map[string]float64 `yaml:",omitempty"`
		States         map[string]numbers
	}{costsFormat, c.RawStorage, c.RawSampleBytes, c.Operations.keys(), c.Functions, c.States.keys()}), encoder.Close())
}
