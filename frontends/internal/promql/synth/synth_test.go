package synth

import (
	"testing"
	"time"

	"github.com/coplan/coplan/frontends/internal/promql/memstore"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// givesSomething evaluates a query at the end of the data made for another.
func givesSomething(t *testing.T, madeFor, query string) bool {
	t.Helper()
	expr, err := workload.ParseExpr(madeFor)
	if err != nil {
		t.Fatal(err)
	}
	data := Data{Schema: Analyze([]Query{{Expr: expr}}, 12), Interval: 15_000, From: 3_600_000, To: 4_800_000}
	q, err := memstore.NewEngine(time.Minute).NewInstantQuery(t.Context(), data, nil, query, time.UnixMilli(data.To))
	if err != nil {
		t.Fatal(err)
	}
	defer q.Close()
	vector, err := q.Exec(t.Context()).Vector()
	if err != nil {
		t.Errorf("%s: %v", query, err)
	}
	return len(vector) > 0
}

func TestSelectorsSelectAndJoinsMatch(t *testing.T) {
	for _, query := range []string{
		`x{code=~"5..|429", path!~"/health.*", job=~".+/(a|b)[0-9]+", empty=""}`,
		`{__name__=~"node_.+_bytes"}`,
		`x{mode="idle"} / y`,
		`x / ignoring (limit) y{limit="max"}`,
		`x * on (namespace, pod) group_left (node) y{node!=""}`,
		`sum by (instance) (x) / (y * z)`,
		`sum without (cpu) (x) / y`,
		`x{job="a"} and on (job) y`,
		`histogram_quantile(0.9, sum by (le) (rate(x_bucket[5m]))) > 0`,
		`x_bucket{le=~"2\\.5"}`,
	} {
		if !givesSomething(t, query, query) {
			t.Errorf("%s is empty", query)
		}
	}
}

func TestDataHasItsMishaps(t *testing.T) {
	for what, query := range map[string]string{
		"series that a matcher leaves out": `x_total{code="500"}`,
		"counter resets":                   `resets(x_total[20m]) > 0`,
		"NaN":                              `count_over_time((x_total != x_total)[20m:15s])`,
		"gaps":                             `count_over_time(x_total[20m]) < 78 and x_total and x_total offset 20m`,
		"arrivals":                         `x_total unless x_total offset 20m`,
		"departures, marked stale":         `x_total offset 8m unless x_total offset 6m`,
	} {
		if !givesSomething(t, `x_total{code!="500"}`, query) {
			t.Errorf("no %s", what)
		}
	}
}
