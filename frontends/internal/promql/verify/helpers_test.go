package verify_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coplan/coplan/frontends/internal/promql/recording"
	"github.com/coplan/coplan/frontends/internal/promql/verify"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
	_ "github.com/coplan/coplan/tests/testenv" // Finds the solvers.
)

// scraped states the interval of generated data.
var scraped = workload.Options{ScrapeInterval: workload.DefaultScrapeInterval}

// small is data that is quick to verify on.
var small = verify.Options{History: 30 * time.Minute, Evaluations: 8, Shards: 2, Scenarios: 2}

func parse(t *testing.T, name, text string) *workload.Workload {
	t.Helper()
	w, err := workload.Parse(name, []byte(text), scraped)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return w
}

func load(t *testing.T, paths ...string) *workload.Workload {
	t.Helper()
	w, err := workload.Load(t.Context(), paths, scraped)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

// corpus lists other people's workloads, which are not part of the repository.
func corpus(t *testing.T, pattern string) []string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join("../../../../../shared/workloads", pattern))
	if len(paths) == 0 {
		t.Skip("no such workloads here")
	}
	return paths
}

// eager are costs at which nearly all sharing pays.
func eager() recording.Options {
	costs := workload.DefaultCosts()
	costs.Prices.MemoryByteSecond, costs.Operations.RecordSample, costs.Operations.ScanSeries, costs.Operations.OutputRow = 0, 0, 0, 0
	return recording.Options{Costs: costs}
}

func rewrite(t *testing.T, w *workload.Workload, opts recording.Options) *recording.Result {
	t.Helper()
	res, err := recording.Rewrite(t.Context(), w, opts)
	if err != nil {
		t.Fatal(err)
	}
	return res
}

func verifyRules(t *testing.T, res *recording.Result, opts verify.Options) *verify.Report {
	t.Helper()
	report, err := verify.Rules(t.Context(), res, opts)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func requireRight(t *testing.T, report *verify.Report, context string) {
	t.Helper()
	if report.Count(verify.Wrong) > 0 {
		var text strings.Builder
		report.Write(&text)
		t.Fatalf("%s\n%s", text.String(), context)
	}
}

// save writes the outputs, and returns those that are not for the first step of a rollout.
func save(t *testing.T, res *recording.Result) (paths []string) {
	t.Helper()
	dir := t.TempDir()
	for _, out := range res.Outputs() {
		path := filepath.Join(dir, out.Path)
		if filepath.Dir(out.Path) == "." {
			paths = append(paths, path)
			if err := os.WriteFile(path, out.Text, 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	return paths
}

func requireSettled(t *testing.T, res *recording.Result) {
	t.Helper()
	w := load(t, save(t, res)...)
	w.Facts = *res.Facts()
	if again := rewrite(t, w, res.Options); again.Rewritten+len(again.Added)+len(again.Merges) > 0 {
		t.Errorf("a second run changed\n%s\ninto\n%s", res.Files[0].Bytes(), again.Files[0].Bytes())
	}
}

// exprs makes random PromQL over a few metrics, with much in common.
type exprs struct {
	*rand.Rand
	metrics []string
	made    []string
}

func newExprs(seed uint64) *exprs {
	return &exprs{Rand: rand.New(rand.NewPCG(seed, 6)), metrics: []string{"a_total", "a_total", "b"}}
}

func (g *exprs) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *exprs) selector() string {
	return g.pick(g.metrics...) + g.pick("", "", "", `{code="5"}`, `{code=~"4|5"}`, `{job!="v0"}`, `{code="5",job!="v0"}`)
}

func (g *exprs) modifier() string {
	return g.pick("", "", "", "", "", "", "", " offset 2m", " @ end()", " offset -1m")
}

func (g *exprs) leaf() string {
	if g.IntN(4) == 0 {
		return g.selector() + g.modifier()
	}
	function := g.pick("rate(", "rate(", "rate(", "increase(", "sum_over_time(", "avg_over_time(", "max_over_time(", "min_over_time(",
		"count_over_time(", "last_over_time(", "quantile_over_time(0.9, ")
	return function + g.selector() + g.pick("[2m]", "[2m]", "[5m]") + g.modifier() + ")"
}

func (g *exprs) aggregate(inner string) string {
	return g.pick("sum", "sum", "sum", "max", "min", "count", "avg", "group") +
		g.pick("", " by (job)", " by (job, code)", " by (instance)", " without (shard)", " without (shard, instance)") + " (" + inner + ")"
}

func (g *exprs) vector(depth int) (text string) {
	if len(g.made) > 0 && g.IntN(3) == 0 {
		return g.pick(g.made...)
	}
	sub := func() string { return g.vector(depth - 1) }
	switch kind := g.IntN(10); {
	case depth == 0 && kind < 3:
		text = g.leaf()
	case depth == 0 || kind < 2:
		text = g.aggregate(g.leaf())
	case kind < 3:
		text = g.aggregate(sub())
	case kind < 6:
		op := g.pick("+", "/", "-", "*", ">", "<= bool", "and", "or", "unless")
		text = fmt.Sprintf("(%s %s %s %s)", sub(), op, g.pick("", "", "", "on (job)", "ignoring (code)"), sub())
	case kind < 7:
		text = fmt.Sprintf("(%s * on (job) group_left %s)", sub(), "sum by (job) ("+g.leaf()+")")
	default:
		text = fmt.Sprintf(g.pick("(%s > 2)", "(%s != 0)", "(3 * %s)", "abs(%s)", "absent(%s)", "timestamp(%s)", "topk(2, %s)", "quantile(0.5, %s)",
			"max_over_time((%s)[3m:1m])", "vector(scalar(%s))", `label_replace(%s, "was", "$1", "__name__", "(.*)")`, "count by (__name__) (%s)"), sub())
	}
	if len(text) < 300 {
		g.made = append(g.made, text)
	}
	return text
}
