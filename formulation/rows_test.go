package formulation_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/contexts"
	"github.com/coplan/coplan/costterms"
	"github.com/coplan/coplan/decode"
	"github.com/coplan/coplan/formulation"
	"github.com/coplan/coplan/internal/golden"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/builtin"
	"github.com/coplan/coplan/lp/mpsfile"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/tests/oracle"
)

// A file in testdata is named for a row. It has a sentence, "---- memo" with any
// options, and a memo in which the row matters; -update writes the rest. The options:
//
//	plain       the plain model
//	require=ID  a candidate must run
//	second      the best plan is excluded
var rowFile = regexp.MustCompile(`(?s)^.*?\n---- memo(.*?)\n(.*?)---- model\n`)

func TestRows(t *testing.T) {
	for _, row := range goldenRows(t) {
		t.Run(row, func(t *testing.T) {
			path := filepath.Join("testdata", row+".txt")
			input := rowFile.FindStringSubmatch(readText(t, path))
			if input == nil {
				t.Fatalf("%s does not match %s", path, rowFile)
			}
			m, optimum := buildCase(t, strings.Fields(input[1]), input[2])
			p, relaxed := solve(t, m), optimumWithout(t, m, row)
			if p == nil || !near(p.Objective, optimum) {
				t.Fatalf("got %+v, but enumeration gives %g", p, optimum)
			}
			if near(relaxed, optimum) {
				t.Errorf("the optimum is %g without the row too", optimum)
			}
			var out strings.Builder
			must(t, mpsfile.WriteLP(&out, m.LP.Problem()))
			fmt.Fprintf(&out, "---- plan\n%sobjective %.6g; without %s, %.6g\n", describe(p), p.Objective, row, relaxed)
			golden.Check(t, path, input[0]+out.String())
		})
	}
}

// buildCase returns a memo's model, and the optimum that enumeration finds.
func buildCase(t *testing.T, options []string, text string) (*formulation.Model, float64) {
	t.Helper()
	workload, err := memo.Read(strings.NewReader(text))
	must(t, err)
	var required []string
	for _, option := range options {
		if id, ok := strings.CutPrefix(option, "require="); ok {
			required = append(required, id)
		}
	}
	checker, err := check.New(t.Context(), workload, check.Options{Require: required})
	must(t, err)
	space, err := contexts.BuildFor(t.Context(), checker, checker.Index.AllQueries(), contexts.Options{})
	must(t, err)
	m, err := formulation.Build(t.Context(), space, formulation.Options{Plain: slices.Contains(options, "plain"), Names: true})
	must(t, err)
	must(t, costterms.Add(t.Context(), m))

	all, _ := oracle.New(t, 0, workload)
	suits := func(p *check.Plan) bool { return checker.Evaluate(p.Graph).Err() == nil }
	if slices.Contains(options, "second") {
		best := solve(t, m)
		decode.Exclude(m, best.Graph, space.IDs())
		suits = func(p *check.Plan) bool { return p.Objective > best.Objective }
	}
	return m, all.Optimum(suits)
}

// optimumWithout solves the model without the rows of one name.
func optimumWithout(t *testing.T, m *formulation.Model, row string) float64 {
	t.Helper()
	relaxed := m.LP.Clone()
	for i, name := range m.LP.Problem().RowNames {
		if kind, _, _ := strings.Cut(name, "["); kind == row {
			relaxed.SetRowBounds(relaxed.Row(i), -lp.Inf, lp.Inf)
		}
	}
	res, err := lp.Solve(t.Context(), relaxed, builtin.New(), lp.Options{})
	must(t, err)
	if res.Status != lp.Optimal {
		t.Fatalf("without %s the model is %s", row, res.Status)
	}
	return res.Objective
}

func describe(p *check.Plan) string {
	var out strings.Builder
	for n, node := range p.Plan().Nodes {
		context := p.Runs[n].Context.Context(p.Index)
		fmt.Fprintf(&out, "%d: %s in %s %s", n, node.Candidate, context.Kind, context.ID)
		if len(node.Inputs) > 0 {
			fmt.Fprintf(&out, " reads %v", node.Inputs)
		}
		out.WriteString("\n")
	}
	return out.String()
}

func TestEachRowIsDocumentedAndHasAFile(t *testing.T) {
	// Only a graph of thousands of edges has tie_flow; the tests of contexts force it.
	rows := append(goldenRows(t), "tie_flow")
	slices.Sort(rows)
	var documented []string
	for _, link := range regexp.MustCompile("(?m)^\\| \\[?`(\\w+)`").FindAllStringSubmatch(readText(t, "../docs/formulation.md"), -1) {
		documented = append(documented, link[1])
	}
	slices.Sort(documented)
	if !slices.Equal(slices.Compact(documented), rows) {
		t.Errorf("docs/formulation.md has the rows %v; want %v", documented, rows)
	}
	for _, c := range oracle.Cases(t, *firstSeed, *caseCount) {
		space, err := contexts.Build(t.Context(), c.Memo, contexts.Options{})
		if err != nil {
			continue
		}
		for _, plain := range []bool{false, true} {
			m, err := formulation.Build(t.Context(), space, formulation.Options{Plain: plain})
			must(t, err)
			must(t, costterms.Add(t.Context(), m))
			for _, name := range m.LP.Problem().RowNames {
				if kind, _, _ := strings.Cut(name, "["); !slices.Contains(rows, kind) {
					t.Fatalf("seed %d: the row %s has no file", c.Seed, name)
				}
			}
		}
	}
}

func goldenRows(t *testing.T) (rows []string) {
	t.Helper()
	files, err := os.ReadDir("testdata")
	must(t, err)
	for _, file := range files {
		rows = append(rows, strings.TrimSuffix(file.Name(), ".txt"))
	}
	return rows
}

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}
