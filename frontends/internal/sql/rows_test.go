//go:build unix

package sql_test

import (
	"flag"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/coplan/coplan/frontends/internal/sql/batch"
	"github.com/coplan/coplan/frontends/internal/sql/pgtest"
	"github.com/coplan/coplan/frontends/internal/sql/space"
)

var (
	batches   = flag.Int("batches", 40, "how many random batches to run on PostgreSQL")
	firstSeed = flag.Uint64("seed", 0, "the seed of the first random batch")
)

// sameRows checks the best plan of a batch and some random ones, and counts their operators.
func sameRows(t *testing.T, conn *pgx.Conn, in batch.Input, random int, seed uint64, seen map[space.Kind]int) (*space.Space, []result) {
	t.Helper()
	s := build(t, in, defaults())
	want, rng := originals(t, conn, s), rand.New(rand.NewPCG(seed, 1))
	r := solve(t, s, 0.05)
	for i := range 1 + random {
		checkScript(t, conn, withJoinsPinned(r), want)
		if i%2 == 0 {
			checkScript(t, conn, withJoinsFree(r), want)
		}
		for _, step := range space.StepsOf(r.Roots...) {
			seen[step.Kind]++
		}
		r = randomPlan(t, s, rng)
	}
	return s, want
}

func requireRows(t *testing.T, s *space.Space, results []result) {
	t.Helper()
	for i, r := range results {
		if len(r.Rows) == 0 || slices.Equal(r.Rows, []string{"NULL"}) {
			t.Errorf("%s returns no rows, so it tests nothing:\n%s", s.Queries[i].ID, s.Queries[i].Text)
		}
	}
}

func TestScriptsReturnTheSameRows(t *testing.T) {
	conn := pgtest.Start(t, "jit=off", "max_parallel_workers_per_gather=0").Connect(t)
	loadShop(t, conn, 500)
	execute(t, conn, read(t, "testdata/thin-out.sql")+read(t, "testdata/extras.sql"))
	seen := map[space.Kind]int{}
	// The statistics are those of far more rows, so that sharing is on offer.
	withExtras := func(queries string) batch.Input {
		in := shop(t, queries)
		in.Schemas = append(in.Schemas, batch.File{Name: "extras.sql", Text: []byte(read(t, "testdata/extras.sql"))})
		return in
	}
	run := func(name string, test func(t *testing.T)) {
		t.Run(name, test)
		execute(t, conn, "ROLLBACK")
	}

	files, err := filepath.Glob("testdata/rewrites/*.sql")
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range append(files, examples+"reports.sql", "testdata/corners.sql") {
		run(filepath.Base(path), func(t *testing.T) {
			s, results := sameRows(t, conn, withExtras(strings.ReplaceAll(read(t, path), "; latency ", "\n-- ")), 6, 0, seen)
			requireRows(t, s, results)
		})
	}
	run("each corner twice", func(t *testing.T) {
		s, _ := sameRows(t, conn, withExtras(strings.Repeat(read(t, "testdata/corners.sql"), 2)), 4, 0, seen)
		for _, q := range s.Queries {
			if q.Opaque != "" {
				t.Errorf("opaque, since %s:\n%s", q.Opaque, q.Text)
			}
		}
	})
	run("opaque", func(t *testing.T) {
		s, _ := sameRows(t, conn, withExtras(read(t, "testdata/opaque.sql")), 0, 0, seen)
		for _, q := range s.Queries {
			if q.Opaque == "" {
				t.Errorf("not opaque:\n%s", q.Text)
			}
		}
	})
	run("streaming", func(t *testing.T) {
		schema := read(t, "testdata/streaming/schema.ddl")
		execute(t, conn, schema+read(t, "testdata/streaming/data.ddl"))
		in := input("", schema, "")
		if in.Queries, err = batch.ReadFiles([]string{"testdata/streaming"}, nil, nil); err != nil {
			t.Fatal(err)
		}
		s, results := sameRows(t, conn, in, 3, 0, seen)
		requireRows(t, s, results)
	})
	run("random batches", func(t *testing.T) {
		answered, all := 0, 0
		for seed := *firstSeed; seed < *firstSeed+uint64(*batches); seed++ {
			_, results := sameRows(t, conn, withExtras(randomBatch(seed)), 2, seed, seen)
			all += len(results)
			answered += len(slices.DeleteFunc(results, func(r result) bool { return len(r.Rows) == 0 }))
		}
		if t.Logf("%d of %d queries returned rows; operators: %v", answered, all, seen); answered < all*3/4 {
			t.Error("too many queries returned no rows")
		}
		for _, kind := range []space.Kind{space.ReadSpool, space.Rollup, space.IndexJoin, space.SetOp, space.SortedWindow, space.TopN} {
			if seen[kind] == 0 {
				t.Errorf("no plan had a %s", kind)
			}
		}
	})
}
