package cli_test

import (
	"flag"
	"maps"
	"strings"
	"testing"

	"github.com/coplan/coplan/cmd/cli"
	"github.com/coplan/coplan/memo"
)

func TestParseAmount(t *testing.T) {
	for text, want := range map[string]float64{
		"0": 0, ".5": 0.5, "1e9": 1e9, "50k": 5e4, "50K": 5e4, "2M": 2e6, "100B": 100,
		"8GB": 8e9, "8gb": 8e9, "8GiB": 8 << 30, "8Gi": 8 << 30, "1.5 TiB": 3 << 39,
	} {
		if got, err := cli.ParseAmount(text); got != want || err != nil {
			t.Errorf("%q: got %g and %v, want %g", text, got, err, want)
		}
	}
	for text, says := range map[string]string{
		"": "not an amount", "GiB": "not an amount", "NaN": "not an amount", "8iB": "not an amount",
		"50,000": "not an amount", "-1k": "negative", "500m": "ambiguous", "1e999": "too large", "1e308k": "too large",
	} {
		if _, err := cli.ParseAmount(text); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%q: got %v, want %q", text, err, says)
		}
	}
}

func TestFlagsOverrideTheMemo(t *testing.T) {
	m := &memo.Memo{CostModel: 3, Objective: memo.Cores, Limits: map[string]float64{memo.Cores: 1, memo.DiskBytes: 2}}
	fs := flag.NewFlagSet("", flag.ContinueOnError)
	goal := cli.GoalFlags(fs)
	if err := fs.Parse(strings.Fields("--limit cores=0 --limit memory_bytes=1k --cost-model 2")); err != nil {
		t.Fatal(err)
	}
	if err := goal.Apply(m); err != nil {
		t.Fatal(err)
	}
	want := map[string]float64{memo.Cores: 0, memo.DiskBytes: 2, memo.MemoryBytes: 1000}
	if m.CostModel != 2 || m.Objective != "" || !maps.Equal(m.Limits, want) {
		t.Errorf("got %+v", m)
	}
}
