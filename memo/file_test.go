package memo_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/tests/memogen"
)

// sample, limited and constrained are version 1 files that have every key between them.
// They must open in every release.
func sample(t testing.TB) string  { return contents(t, "../testdata/every-key.json") }
func limited(t testing.TB) string { return contents(t, "testdata/limits.json") }

func contents(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func written(t testing.TB, m *memo.Memo) string {
	t.Helper()
	var out strings.Builder
	if err := m.Write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func read(t testing.TB, text string) *memo.Memo {
	t.Helper()
	m, err := memo.Read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestNothingIsLostInReading(t *testing.T) {
	for _, text := range []string{sample(t), limited(t), constrained(t)} {
		var want, got any // any JSON
		again := written(t, read(t, text))
		if err := errors.Join(json.Unmarshal([]byte(text), &want), json.Unmarshal([]byte(again), &got)); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("(-file +written):\n%s", diff)
		}
	}
}

func TestNothingIsLostInWriting(t *testing.T) {
	for seed := range uint64(100) {
		m := memogen.Random(seed)
		var back memo.Memo
		if err := json.Unmarshal([]byte(written(t, m)), &back); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(m, &back); diff != "" {
			t.Fatalf("seed %d (-built +read):\n%s", seed, diff)
		}
	}
}

func zipped(t *testing.T, text string) string {
	var out bytes.Buffer
	z := gzip.NewWriter(&out)
	if _, err := z.Write([]byte(text)); err != nil || z.Close() != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := sample(t)
	little, big := []byte("\xff\xfe"), []byte("\xfe\xff")
	for _, unit := range utf16.Encode([]rune(clean)) {
		little, big = append(little, byte(unit), byte(unit>>8)), append(big, byte(unit>>8), byte(unit))
	}
	for name, text := range map[string]string{
		"BOM": "\ufeff" + clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "gzip": zipped(t, "\ufeff"+clean),
		"UTF-16LE": string(little), "UTF-16BE": string(big), "1e4 for a time": strings.ReplaceAll(clean, "10000", "1.0e4"),
		"escapes": strings.ReplaceAll(clean, `"id"`, `"\u0069d"`),
	} {
		if diff := cmp.Diff(written(t, read(t, clean)), written(t, read(t, text))); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
	if _, err := memo.Read(strings.NewReader(zipped(t, clean)[:200])); !errors.Is(err, memo.ErrInvalid) || !strings.Contains(err.Error(), "gzip") {
		t.Errorf("half a gzip file: %v", err)
	}
}

func TestErrorsNameThePlaceAndCause(t *testing.T) {
	refuses(t, sample(t), []mistake{
		{old: `"cpu_ops": 9000,`, edit: `"cpu_op": 9000,`, says: `usage: unknown key "cpu_op" (did you mean "cpu_ops"?)`},
		{old: `"max_latency_ms"`, edit: `"max_latency"`, says: `did you mean "max_latency_ms"`},
		{old: `"cpu_ops": 9000,`, edit: `"cpu_ops": 1, "cpu_ops": 2,`, says: `"cpu_ops" is given twice`},
		{old: `"cpu_ops": 9000,`, edit: `"cpu_ops": -1,`, says: `groups[2].candidates[0].usage.cpu_ops: candidate "kll": must not be negative`},
		{old: `9000`, edit: `NaN`, says: "not finite"},
		{old: `9000`, edit: `1e999`, says: "not finite"},
		{old: `9000`, edit: `1e200`, says: "above the limit"},
		{old: `9000`, edit: `null`, says: "found null"},
		{old: `9000`, edit: `"9000"`, says: "expected a number, found a string"},
		{old: `9000`, edit: `09000`, says: "expected a number"},
		{old: `9000,`, edit: `9000, // ops`, says: "a comment"},
		{old: `"bytes_per_pane": 800`, edit: `"bytes_per_pane": 800,`, says: "no comma before '}'"},
		{old: `"offset_ms": 5000`, edit: `"offset_ms": 0.5`, says: "whole number"},
		{old: `"id": "exact"`, edit: `"id": "scan"`, says: `duplicate candidate id "scan"`},
		{old: `"id": "exact"`, edit: `"id": ""`, says: "id is empty"},
		{old: `"id": "exact",`, edit: ``, says: `key "id" is missing`},
		{old: `"id": "q2.out"`, edit: `"id": "q1.out"`, says: `duplicate output id`},
		{old: `{"group": "arrivals"}`, edit: `{"group": "arivals"}`, says: `no group "arivals" (did you mean "arrivals"?)`},
		{old: `"source": "data"`, edit: `"source": "other"`, says: `no source "other"`},
		{old: `"allowed_outputs": ["q1.out"`, edit: `"allowed_outputs": ["q9"`, says: `no output "q9"`},
		{old: `"from": ["kll"]`, edit: `"from": ["scan"]`, says: `"scan" is a candidate of group "samples"`},
		{old: `"from": []`, edit: `"from": ["ingest"]`, says: `timing forbids a query-time candidate to read "ingest"`},
		{old: `, "window": {"width_ms": 900000}`, says: `"window" is missing: "kll"`},
		{old: `"keep": "always"`, edit: `"keep": "evaluation"`, says: "query time only"},
		{old: `"keep": "always"`, edit: `"keep": "forever"`, says: "must be one of"},
		{old: `"bound": 0.017`, edit: `"bound": 1`, says: "below 1"},
		{old: `"every_ms": 10000,`, edit: `"every_ms": 0,`, says: "must be positive"},
		{old: `"per_second": 0`, edit: `"per_second": 1, "times": 1`, says: "exactly one of"},
		{old: `, "span_ms": 0`, says: "both step_ms and span_ms"},
		{old: `coplan-memo/1`, edit: `coplan-plan/1`, says: "this version reads"},
		{old: `"cost_model": 1`, edit: `"cost_model": 4`, says: "unsupported cost model 4"},
	})
}

func TestErrorsInLimits(t *testing.T) {
	refuses(t, limited(t), []mistake{
		{old: `"cores": 0`, edit: `"cores": -1`, says: `limits["cores"]: must not be negative`},
		{old: `"cores": 0`, edit: `"cores": "8k"`, says: `limits["cores"]: expected a number`},
		{old: `"cores": 0`, edit: `"seres": 0`, says: `no resource "seres" (did you mean "series"?)`},
		{old: `"cores": 0`, edit: `"memory_bytes": 0`, says: `"memory_bytes" is given twice`},
		{old: `"cores": 0`, edit: `"worst_latency": 0`, says: "max_latency_ms"},
		{old: `"views.kept[1]": 1`, edit: `"views.kept[1]": -1`, says: "must not be negative"},
		{old: `"cost_model": 3`, edit: `"cost_model": 2`, says: "cost model 3 only", other: `"objective"`},
		{old: `"mean_latency"`, edit: `"mean"`, says: `no objective "mean" (did you mean "mean_latency"?)`},
		{old: `"mean_latency"`, edit: `""`, says: "must not be empty"},
		{old: `2e9`, edit: `0`, says: "must be positive"},
		{old: `2e9`, edit: `1e-300`, says: "too near 0"},
		{old: `1e-5`, edit: `-1`, says: "prices.provisioned_core_second: must not be negative"},
		{old: `"series": 300`, edit: `"series": -1`, says: `usage.resources["series"]: candidate "view": must not be`},
		{old: `"series": 300`, edit: `"cores": 1`, says: "built in"},
		{old: `"series": 300`, edit: `"mean_latency": 1`, says: "built in"},
		{old: `"series": 300`, edit: `"": 1`, says: "needs a name"},
		{old: `"latency_ms": 9`, edit: `"build_cpu_ops": 9`, says: `"keep": "always" only`},
	})
}

// mistake is an edit that is reported on the line that it is made in, or on other's.
type mistake struct{ old, edit, says, other string }

func refuses(t *testing.T, clean string, mistakes []mistake) {
	t.Helper()
	for _, c := range mistakes {
		at := strings.Index(clean, c.old)
		if c.other != "" {
			at = strings.Index(clean, c.other)
		}
		path := filepath.Join(t.TempDir(), "memo.json")
		if err := os.WriteFile(path, []byte(strings.Replace(clean, c.old, c.edit, 1)), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := memo.ReadFile(path)
		place := fmt.Sprintf("%s:%d:", path, 1+strings.Count(clean[:at], "\n"))
		if !errors.As(err, new(*memo.InvalidError)) || !strings.HasPrefix(err.Error(), place) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: got %v, want %s ... %s", c.edit, err, place, c.says)
		}
	}
}

func TestDepthLimit(t *testing.T) {
	b := memo.NewBuilder(memo.Prices{})
	top := b.Group("0").Add(memo.Candidate{ID: "0"})
	for depth := 2; depth <= 10_001; depth++ {
		id := fmt.Sprint(depth)
		if top = b.Group(id).Add(memo.Candidate{ID: id, Inputs: []memo.Input{top.Input()}}); depth < 10_000 {
			continue
		}
		if _, err := b.Build(); (err != nil) != (depth > 10_000) {
			t.Errorf("depth %d: error %v", depth, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(sample(f))
	f.Add(limited(f))
	f.Add(`{"format": "coplan-memo/1", "meta": [[{"a": null}]], "label": "\ud83d\ude00"}`)
	f.Fuzz(func(t *testing.T, text string) {
		m, err := memo.Read(strings.NewReader(text))
		if err != nil {
			if !errors.Is(err, memo.ErrInvalid) {
				t.Fatalf("error %v is not ErrInvalid", err)
			}
			return
		}
		if strings.HasPrefix(text, "{") && !json.Valid([]byte(text)) {
			t.Fatal("accepted what is not JSON")
		}
		if once := written(t, m); written(t, read(t, once)) != once {
			t.Fatal("writing and reading changes the memo")
		}
	})
}

func TestErrorsPointAtTheStart(t *testing.T) {
	const head = `{"format": "coplan-memo/1", "label": "é", `
	for _, c := range []struct{ before, rest string }{
		{``, `"lable": 1}`},
		{`"horizon_s": `, `0}`},
		{`"cost_model": `, `1.5}`},
		{`"meta": [{"]": "\"}"}], "limits": {"cores": 1, "a\"]": `, `1}}`},
	} {
		_, err := memo.Read(strings.NewReader(head + c.before + c.rest))
		place := fmt.Sprintf("1:%d: ", 1+len([]rune(head+c.before)))
		if err == nil || !strings.HasPrefix(err.Error(), place) {
			t.Errorf("%s: got %v, want %s", c.rest, err, place)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	data, err := json.Marshal(memogen.Dashboard(1000, 1))
	if err != nil {
		b.Fatal(err)
	}
	b.SetBytes(int64(len(data)))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := memo.Read(bytes.NewReader(data)); err != nil {
			b.Fatal(err)
		}
	}
}

// A long list of groups is read in two halves, from a guess at where one starts.
func TestALongFileIsReadWhole(t *testing.T) {
	m := memogen.Dashboard(20, 1)
	for _, meta := range []string{"", `[{"id":"decoy","candidates":[]}]`} {
		for g := range m.Groups {
			for c := range m.Groups[g].Candidates {
				m.Groups[g].Candidates[c].Meta = json.RawMessage(meta)
			}
		}
		text := written(t, m)
		if again := written(t, read(t, text)); again != text || len(text) < 1<<18 {
			t.Errorf("with the meta %s, %d bytes came back as %d", meta, len(text), len(again))
		}
		at := strings.LastIndex(text, `"candidates": [`+"\n")
		_, err := memo.Read(strings.NewReader(text[:at] + `"oops": 1,` + text[at:]))
		var invalid *memo.InvalidError
		if !errors.As(err, &invalid) || invalid.Path != fmt.Sprintf("groups[%d]", len(m.Groups)-1) || invalid.Line != 1+strings.Count(text[:at], "\n") {
			t.Errorf("a mistake in the last group gives %v", err)
		}
	}
}
