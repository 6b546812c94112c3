package recording

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// board is a dashboard of one panel. Settings and targets are members of JSON objects.
func board(settings string, targets ...string) string {
	return fmt.Sprintf(`{"title": "D", "refresh": "30s", %s "panels": [{"title": "P", "targets": [{%s}]}]}`,
		settings, strings.Join(targets, "}, {"))
}

func expr(text string) string { return fmt.Sprintf(`"expr": %q`, text) }

func TestWhichPanelsAreRewritten(t *testing.T) {
	const (
		plain, zoomed = "sum(rate(x[5m]))", "sum(rate(x[$__rate_interval]))"
		read          = "(NEW * 1)"
		eu, us        = `, "datasource": {"uid": "eu"}`, `, "datasource": {"uid": "us"}`
	)
	variables := func(list string) string { return `"templating": {"list": [` + list + `]},` }
	with := func(setting, text string) string { return strings.Replace(text, `"targets"`, setting+`, "targets"`, 1) }
	fixed := Options{FixedWindow: 5 * time.Minute}
	for _, c := range []struct {
		name, text string
		opts       Options
		want       []string
		// reason is a part of that for leaving some panel alone.
		reason string
	}{
		{name: "plain", text: board("", expr(plain)), want: []string{read}},
		{name: "a hidden twin", text: board("", expr(plain)+`, "hide": true`, expr(plain)), want: []string{plain, read}},
		{name: "exemplars", text: board("", expr(plain)+`, "exemplar": true`, expr(plain)+`, "exemplar": false`), want: []string{plain, read}, reason: "exemplars"},
		{name: "an unknown setting", text: board("", expr(plain)+`, "scopes": [1]`), want: []string{plain}, reason: `"scopes"`},
		{name: "an ad hoc filter", text: board(variables(`{"name": "f", "type": "adhoc"}`), expr(plain)), want: []string{plain}, reason: "adhoc"},
		{name: "two data sources", text: board("", expr(plain)+eu, expr(plain)+us), want: []string{plain, plain}, reason: "eu, us"},
		{name: "one of them", text: board("", expr(plain)+eu, expr(plain)+us), opts: Options{DataSources: []string{"us"}}, want: []string{plain, read}},
		{
			name: "another than the panel's", text: with(`"datasource": {"uid": "eu"}`, board("", expr(plain)+eu, expr(plain)+us)),
			want: []string{read, plain}, reason: "another data source",
		},
		{
			name: "a series that is styled by its name", text: with(`"aliasColors": {"`+plain+`": "red"}`, board("", expr(plain))),
			want: []string{plain}, reason: "aliasColors",
		},
		{name: "slow rules", text: board("", expr(plain)), opts: Options{EvaluationInterval: 10 * time.Minute}, want: []string{plain}, reason: "absent"},
		{name: "topk", text: board("", expr("topk(3, sum by (a) (rate(x[5m])))")), want: []string{"topk(3, sum by (a) (rate(x[5m])))"}, reason: "topk"},
		{name: "a variable", text: board(variables(`{"name": "5xx"}`), expr(`sum(rate(x{c=~"$5xx"}[5m]))`)), want: []string{`sum(NEW{c=~"$5xx"})`}},
		{
			name: "a quantile with a variable", text: board(variables(`{"name": "c"}`), expr(`histogram_quantile(0.9, sum by (le) (rate(x{c=~"$c"}[5m])))`)),
			want: []string{`histogram_quantile(0.9, sum by (le) (NEW{c=~"$c"}))`},
		},
		{
			name: "a variable for a label", text: board(variables(`{"name": "l"}`), expr(`sum by ("$l") (rate(x[5m]))`), expr(`sum(rate(x{"$l"="a"}[5m]))`)),
			want: []string{`sum by ("$l") (rate(x[5m]))`, `sum(rate(x{"$l"="a"}[5m]))`}, reason: "outside the values",
		},
		{
			name: "a value that adds a matcher", text: board(variables(`{"name": "c", "current": {"value": "a\",d=\"b"}}`), expr(`sum(rate(x{c="$c"}[5m]))`)),
			want: []string{`sum(rate(x{c="$c"}[5m]))`}, reason: "outside the values",
		},
		{
			name: "a variable in a raw string", text: board(variables(`{"name": "c"}`), expr("sum(rate(x{c=~`$c`}[5m]))")),
			want: []string{"sum(rate(x{c=~`$c`}[5m]))"}, reason: "backticks",
		},
		{
			name: "later samples", text: board("", expr("sum(rate(x[5m] offset -1h))"), expr("sum(rate(x[5m] @ end()))"), expr("sum(rate(x[5m:] offset -1h))")),
			want: []string{"sum(rate(x[5m] offset -1h))", "sum(rate(x[5m] @ end()))", "sum(rate(x[5m:] offset -1h))"}, reason: "negative offset",
		},
		{name: "earlier samples", text: board("", expr(`sum(rate(x{user="a@b"}[5m] offset 1h))`)), want: []string{read}},
		{name: "a zoomed window", text: board("", expr(zoomed)), want: []string{zoomed}, reason: "--fixed-window"},
		{name: "fixed", text: board("", expr(zoomed)), opts: fixed, want: []string{read}},
		{name: "not where the panel expects few samples", text: board("", expr(zoomed)+`, "interval": "5m"`), opts: fixed, want: []string{zoomed}, reason: "fewer than 4"},
		{
			name: "fixed throughout", text: board("", expr("topk(1, rate(y[$__rate_interval])) / scalar("+zoomed+")")+`, "interval": "1m"`),
			opts: fixed,
			want: []string{"topk(1, rate(y[5m])) / scalar(NEW)"},
		},
		{
			name: "not where the value grows with it", text: board("", expr("sum(increase(x[$__rate_interval]))")), opts: fixed,
			want: []string{"sum(increase(x[$__rate_interval]))"}, reason: "something else",
		},
	} {
		c.opts.Dashboards = true
		res := rewriteText(t, c.text, c.opts)
		var written struct {
			Panels []struct{ Targets []struct{ Expr string } }
		}
		if err := json.Unmarshal(res.Dashboards[0].Text, &written); err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, target := range written.Panels[0].Targets {
			for _, a := range res.Added {
				target.Expr = strings.ReplaceAll(target.Expr, a.Record, "NEW")
			}
			got = append(got, target.Expr)
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s:\n%s", c.name, diff)
		}
		if c.reason != "" && !strings.Contains(fmt.Sprint(res.LeftAlone), c.reason) {
			t.Errorf("%s: %q is not in %v", c.name, c.reason, res.LeftAlone)
		}
	}
}

func TestPanelsReadOnlyRulesThatRunAndAreFresh(t *testing.T) {
	for _, c := range []struct{ name, rules, want string }{
		{"r.yaml", group("interval: 30s", "a: S"), "(a * 1)"},
		{"r.yaml", group("interval: 10m", "a: S"), "(job:x:"},
		{"r.yaml", group("query_offset: 1m", "a: S"), "(job:x:"},
		{"r.yaml", group("", "a: S\nb: sum("), "(job:x:"},
		{"r.yaml", prometheusRule("", "a", shared), "(job:x:"},
		{DashboardRules, group("", "a: y"), "(job:x:"},
		{DashboardRules, group("interval: 10m", "a: y"), "rename the file"},
		{DashboardRules, group("query_offset: 2h", "a: y"), "rename the file"},
	} {
		res, err := rewriteFiles(t, map[string]string{c.name: c.rules, "d.json": board("", expr(shared))}, Options{Dashboards: true})
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(string(res.Dashboards[0].Text), res.Notes)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: %q is not in %s", c.rules, c.want, got)
		}
	}
}

func TestAFixedWindowHoldsFourSamples(t *testing.T) {
	for interval, fixed := range map[string]bool{"75s": true, "76s": false, "5m": false} {
		texts := map[string]string{"d.json": board("", expr("sum(rate(x[$__rate_interval]))")), "s.yaml": facts("x: {sample_interval: " + interval + "}")}
		res, err := rewriteFiles(t, texts, Options{Dashboards: true, FixedWindow: 5 * time.Minute})
		if err != nil || res.Panels()[0].Fixed != fixed {
			t.Errorf("with a sample every %s: %v, %+v", interval, err, res)
		}
	}
}

func TestNothingIsRecordedForBothAGroupAndDashboards(t *testing.T) {
	const ratio = shared + " / sum by (job) (rate(y[1h]))"
	for rules, query := range map[string]string{
		group("", "A: S > 1\nB: S > 2"):               shared,
		group("labels: {k: v}", "A: S > 1\nB: S > 2"): shared,
		group("", "a: S\nb: "+ratio):                  ratio,
	} {
		res, err := rewriteFiles(t, map[string]string{"r.yaml": rules, "d.json": board("", expr(query))}, Options{Dashboards: true})
		if err != nil {
			t.Fatal(err)
		}
		if len(res.Files) > 1 || !res.Panels()[0].Rewritten {
			t.Errorf("got\n%s\n%s", listing(res, res.Files), res.Dashboards[0].Text)
		}
	}
}

func TestAPanelIsPricedWithItsVariablesValues(t *testing.T) {
	text := board(`"time": {"from": "now-1h"}, "templating": {"list": [{"name": "ns", "current": {"value": "n1"}}]},`,
		expr(`sum(rate(x{ns="$ns"}[5m]))`)+`, "instant": true`)
	text += `{"format": "coplan-stats/1", "data": {"x{ns=\"n1\"}": {"series": 5, "sample_interval": "1m"}}}`
	res := rewriteText(t, text, Options{Dashboards: true})
	// Five series of five samples, twice a minute.
	if before, _ := res.Predict(Data{}); math.Abs(before.Samples-25.0/30) > 1e-9 || len(res.Assumptions) > 0 {
		t.Errorf("%v samples a second, assuming %q", before.Samples, res.Assumptions)
	}
}

func TestCompareListsWhatWouldSaveMore(t *testing.T) {
	for text, want := range map[string][]string{
		group("", "a: S\nb: S\nc: sum(rate(y[3d]))"):      {"rules", "rules + --long-windows 1d"},
		board("", expr("sum(rate(x[$__rate_interval]))")): {"rules + --dashboards --fixed-window 5m", "a result cache, by itself"},
	} {
		choices, err := rewriteText(t, text, Options{}).Compare(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, c := range choices {
			got = append(got, c.Name)
			// Of 6 hours in steps of 20s, a cache leaves the 10m30s that are new or fresh.
			if strings.Contains(c.Name, "cache") && math.Abs(c.Samples-(1-32.0/1081)) > 1e-9 {
				t.Errorf("a cache saves %v", c.Samples)
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestCompareSaysWhyAnOptionWouldSaveNothing(t *testing.T) {
	res := rewriteText(t, board("", expr("sum(rate(x[5m]))")+`, "exemplar": true`), Options{})
	if _, err := res.Compare(t.Context()); err != nil || !strings.Contains(fmt.Sprint(res.Notes), "with --dashboards: r.yaml: a panel") {
		t.Errorf("got the notes %q, and %v", res.Notes, err)
	}
}

func TestADashboardIsRewrittenHoweverItWasSaved(t *testing.T) {
	clean := board(`"note": ",]",`, expr(shared))
	want := string(rewriteText(t, clean, Options{Dashboards: true}).Dashboards[0].Text)
	for name, save := range map[string]*strings.Replacer{
		"trailing commas": strings.NewReplacer(`"}]}]}`, "\",},\n\t],}, ],}"),
		"a repeated key":  strings.NewReplacer(`"title": "D"`, `"title": "C", "title": "D"`),
		"odd rows":        strings.NewReplacer(`"refresh"`, `"rows": {}, "refresh"`),
	} {
		got := string(rewriteText(t, save.Replace(clean), Options{Dashboards: true}).Dashboards[0].Text)
		if got != save.Replace(want) || got == want || want == clean {
			t.Errorf("%s: got %s", name, got)
		}
	}
}
