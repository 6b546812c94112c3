// Bench measures the search on generated memos, and writes benchmarks.md and
// gap.svg. Each measurement is a process of its own, so that its peak memory is
// its own too.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/internal/backends"
)

// size is one block of the table.
type size struct {
	queries, seeds int
	deadline       time.Duration
}

// method is one line of a block.
type method struct {
	Label, Solver string
	Formulation   coplan.Formulation
	Strategy      coplan.Strategy
}

// block holds a size's runs, by method and then by seed.
type block struct {
	size
	methods []method
	runs    [][]result
}

func main() {
	out := flag.String("out", ".", "the `folder` to write to")
	largest := flag.Int("queries", 1000, "the largest size to run")
	seeds := flag.Int("seeds", 5, "the most seeds of a size")
	child := flag.String("child", "", "make one measurement, described in `JSON`")
	flag.Parse()
	log.SetFlags(log.Ltime)
	if *child != "" {
		if err := serve(*child); err != nil {
			log.Fatal(err)
		}
		return
	}
	var sizes []size
	for _, s := range []size{{9, 5, time.Minute}, {30, 3, 15 * time.Second}, {100, 3, 20 * time.Second}, {1000, 2, 100 * time.Second}} {
		if s.seeds = min(s.seeds, *seeds); s.queries <= *largest {
			sizes = append(sizes, s)
		}
	}
	if err := run(*out, sizes); err != nil {
		log.Fatal(err)
	}
}

// methods lists the tuned search first, and the plain model second.
func methods() []method {
	first := backends.Default().Name()
	list := []method{{"tuned", first, coplan.Flow, coplan.Exact}, {"plain", first, coplan.Plain, coplan.Exact}}
	for _, b := range backends.All() {
		if b.Err == nil && b.Name != first {
			list = append(list, method{"tuned", b.Name, coplan.Flow, coplan.Exact})
		}
	}
	for _, s := range []coplan.Strategy{coplan.Alone, coplan.Greedy, coplan.Labelling} {
		list = append(list, method{string(s), first, coplan.Flow, s})
	}
	return list
}

// A large size runs the other solvers and the plain model on its first seed
// only, and stops the solvers at a gap: each would use its whole deadline.
const large, largeGap = 1000, 0.001

func run(out string, sizes []size) error {
	var blocks []block
	for _, s := range sizes {
		b := block{size: s, methods: methods()}
		for i, m := range b.methods {
			var runs []result
			for seed := range uint64(s.seeds) {
				t := task{method: m, Queries: s.queries, Seed: 1 + seed, Deadline: s.deadline}
				if s.queries >= large && i > 0 && m.Strategy == coplan.Exact {
					if seed > 0 {
						break
					}
					if m.Formulation == coplan.Flow {
						t.Gap = largeGap
					}
				}
				runs = append(runs, measure(t))
			}
			b.runs = append(b.runs, runs)
		}
		blocks = append(blocks, b)
	}
	parts, err := ingredients(sizes)
	if err != nil {
		return err
	}
	for name, text := range map[string]string{"benchmarks.md": page(blocks, parts), "gap.svg": plot(blocks)} {
		if err := os.WriteFile(filepath.Join(out, name), []byte(text), 0o644); err != nil {
			return fmt.Errorf("writing the results: %w", err)
		}
	}
	return nil
}
