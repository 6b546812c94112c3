package sql_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/frontends/internal/prices"
	"github.com/coplan/coplan/frontends/internal/sql/batch"
	"github.com/coplan/coplan/frontends/internal/sql/report"
	"github.com/coplan/coplan/frontends/internal/sql/space"
	_ "github.com/coplan/coplan/tests/testenv"
)

const examples = "../../../examples/sql/"

func read(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// outside returns the path of a workload that is not part of the project, or skips.
func outside(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join("../../../../shared/workloads", name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("%s is not here", name)
	}
	return path
}

func input(queries, schema, stats string) batch.Input {
	in := batch.Input{Queries: []batch.File{{Name: "q.sql", Text: []byte(queries)}}, Schemas: []batch.File{{Name: "schema.sql", Text: []byte(schema)}}}
	if stats != "" {
		in.Stats = []batch.File{{Name: "stats.json", Text: []byte(stats)}}
	}
	return in
}

// shop is the example's schema, with the statistics of its million sales.
func shop(t testing.TB, queries string) batch.Input {
	t.Helper()
	return input(queries, read(t, examples+"schema.sql"), read(t, examples+"stats.json"))
}

func defaults() space.Options {
	return space.Options{Prices: prices.Default().Prices, MaxWorkers: space.DefaultMaxWorkers, MaxJoinPairs: space.DefaultMaxJoinPairs}
}

// forScript has the options of the commands script and verify.
func forScript() space.Options {
	opts := defaults()
	opts.Script = true
	return opts
}

func build(t testing.TB, in batch.Input, opts space.Options) *space.Space {
	t.Helper()
	b, err := batch.Load(t.Context(), in)
	if err != nil {
		t.Fatalf("%v\n%s", err, in.Queries[0].Text)
	}
	s, err := space.Build(t.Context(), b.Queries, opts)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func solve(t testing.TB, s *space.Space, gap float64) *report.Report {
	t.Helper()
	selected, err := coplan.Select(t.Context(), s.Memo, coplan.Options{Gap: gap})
	if err != nil {
		t.Fatal(err)
	}
	return report.New(s, selected)
}

func planned(t testing.TB, in batch.Input) *report.Report {
	t.Helper()
	return solve(t, build(t, in, defaults()), 0)
}

// steps lists a plan's steps of one kind, each once.
func steps(r *report.Report, kind space.Kind) []*space.Step {
	return slices.DeleteFunc(space.StepsOf(r.Roots...), func(s *space.Step) bool { return s.Kind != kind })
}

func planText(t testing.TB, r *report.Report) string {
	t.Helper()
	var text strings.Builder
	if err := r.WritePlans(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}
