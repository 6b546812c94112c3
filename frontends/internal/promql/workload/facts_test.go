package workload_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/coplan/coplan/frontends/internal/prices"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

func selector(t *testing.T, text string) workload.Selector {
	t.Helper()
	matchers, err := workload.Parser.ParseMetricSelector(text)
	if err != nil {
		t.Fatal(err)
	}
	return workload.NewSelector(matchers)
}

func TestWithin(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{`x{a="1"}`, `x`}: true, {`x{a="1"}`, `x{a=~"1|2"}`}: true, {`x{a=~"1|2"}`, `x{a!="3"}`}: true, {`x{a=~"5..",b="1"}`, `x{a=~"5.."}`}: true,
		{`x`, `x{a="1"}`}: false, {`x{a="1"}`, `y`}: false, {`x{a="1"}`, `x{b="1"}`}: false, {`x{a=~"1|3"}`, `x{a!="3"}`}: false,
		{`x{a=~"(?i)b|c"}`, `x{a=~"b|c"}`}: false, {`x{a=~"1|"}`, `x{a="1"}`}: false, {`x{a!="1"}`, `x{a="1"}`}: false,
	} {
		if got := selector(t, pair[0]).Within(selector(t, pair[1])); got != want {
			t.Errorf("%s within %s: got %v", pair[0], pair[1], got)
		}
	}
}

func TestStatsSurviveTheirFile(t *testing.T) {
	want := []workload.Stats{
		{Selector: selector(t, `x{a=~"\"#: \\d"}`), Series: 3e6, SampleInterval: 90 * time.Second, Type: "counter", Labels: map[string]float64{"no": 2}},
		{Selector: selector(t, `{"é.x", "ü"="1"}`), Series: 1, NonNegative: true, Labels: map[string]float64{}},
	}
	var file bytes.Buffer
	if err := workload.WriteStats(&file, want); err != nil {
		t.Fatal(err)
	}
	got, err := workload.ReadStats(write(t, t.TempDir(), "stats.yaml", file.String()))
	if diff := cmp.Diff(want, got, cmp.Transformer("text", workload.Selector.String)); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestTheNarrowestFactsWin(t *testing.T) {
	facts := load(t, `queries: [x]
data:
  x: {series: 100, type: counter, labels: {a: 10, b: 5}}
  x{a="1"}: {series: 30, labels: {b: 2}}
  x{a="2"}: {series: 1}`, workload.Options{}).Facts
	got := facts.About(selector(t, `x{a="1",b="7"}`))
	if got.Selector.String() != `x{a="1"}` || got.Series != 30 || !got.NonNegative || got.Labels["a"] != 10 || got.Labels["b"] != 2 {
		t.Errorf("got %+v", got)
	}
}

func TestCostsSurviveTheirFile(t *testing.T) {
	want := workload.DefaultCosts()
	want.Operations.JoinRow, want.States.KLL.MergeByte, want.Functions["rate"], want.RawStorage = 1.5e7, 0, 3, "memory"
	var file bytes.Buffer
	if err := want.Write(&file); err != nil {
		t.Fatal(err)
	}
	got, err := workload.ReadCosts(write(t, t.TempDir(), "costs.yaml", file.String()))
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestBadCostFiles(t *testing.T) {
	for text, want := range map[string]string{
		"format: coplan-costs/2":        `must be "coplan-costs/1"`,
		"operations: {scan_sampel: 1}":  `did you mean "scan_sample"`,
		"states: {kl: {insert: 1}}":     `did you mean "kll"`,
		"states: {kll: {insert: .nan}}": "must be a number",
		"functions: {rates: 1}":         `did you mean "rate"`,
		"prices: azure":                 "one of aws-fargate-us-east-1",
		"":                              "exactly one document",
	} {
		if _, err := workload.ReadCosts(write(t, t.TempDir(), "costs.yaml", text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestPricesByNameOrFile(t *testing.T) {
	for _, text := range []string{`{"cpu_op": 2e-14}`, "format: coplan-costs/1\nprices: {cpu_op: 2e-14}"} {
		costs := workload.DefaultCosts()
		if err := costs.SetPrices(write(t, t.TempDir(), "prices", text)); err != nil || costs.Prices.CPUOp != 2e-14 {
			t.Errorf("%s: got %+v, %v", text, costs.Prices, err)
		}
		if err := costs.SetPrices(prices.DefaultName); err != nil || costs.Prices != workload.DefaultCosts().Prices {
			t.Errorf("by name: got %+v, %v", costs.Prices, err)
		}
		if err := costs.SetPrices("aws"); err == nil || !strings.Contains(err.Error(), prices.DefaultName) {
			t.Errorf("an unknown name gives %v", err)
		}
	}
}
