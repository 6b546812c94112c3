package recording

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestTheFirstReleasesReadersAreMadeSafe(t *testing.T) {
	const old, wide = "job:x:rate1h_16ee57f5", "sum by (job, ns) (rate(x[1h]))"
	named := func(settings, rules string) string { return group(settings, strings.ReplaceAll(rules, "OLD", old)) }
	other := func(rules string) string {
		return strings.TrimPrefix(strings.Replace(named("", rules), "name: g", "name: h", 1), "groups:\n")
	}
	for _, c := range []struct {
		name, text, want string
		opts             Options
	}{
		{name: "a read", text: named("", "OLD: S\nA: OLD > 1\nb: sum(OLD)"), want: "OLD: S\nA: <OLD> > 1\nb: sum(<OLD>)"},
		{
			name: "a much wider rule", text: named("", "OLD: "+wide+"\nA: sum(OLD{ns='a'}) > 1"),
			want: "OLD: " + wide + "\nA: sum(sum by (job, ns) (rate(x{ns=\"a\"}[1h]))) > 1",
		},
		{
			name: "Thanos", text: named("partial_response_strategy: warn", "OLD: S / 2\nA: y / OLD"),
			want: "OLD: S / 2\nA: y / (S / 2)",
		},
		{
			name: "the operator", text: prometheusRule("", old, shared+"'}, {alert: A, expr: 'y / "+old),
			want: "OLD: S\nA: y / sum by (job) <OLD>",
		},
		{
			name: "group labels", text: named("labels: {k: v}", "OLD: S\nA: sum without (k) (OLD{k='v'})"),
			want: "OLD: S\nA: sum without (k) (sum without (k) <OLD{k=\"v\"}>)",
		},
		{
			name: "another group", text: named("", "OLD: S") + other("A: OLD > 1"), opts: Options{Staleness: time.Minute},
			want: "OLD: S\nA: (OLD unless timestamp(OLD) < time() - 120) > 1",
		},
		{name: "another group, unasked", text: named("", "OLD: S") + other("A: OLD > 1"), want: "OLD: S\nA: OLD > 1"},
		{name: "panes", text: named("", "OLD: S\na: max_over_time(OLD[1d:1h]) or OLD"), want: "OLD: S\na: max_over_time(OLD[1d:1h]) or OLD"},
		{
			name: "its reads of a person's rules",
			text: named("", "OLD: S\nA: OLD > 1\na: max(y) | labels: {k: v}\nB: a{k=\"v\"} > 1\nC: a > 1\nD: absent(a{k=\"v\"})"),
			want: "OLD: S\nA: <OLD> > 1\na: max(y)\nB: <a{k=\"v\"}> > 1\nC: a > 1\nD: absent(a{k=\"v\"})",
		},
		{
			name: "and in another group", text: named("", "OLD: S\nA: OLD > 1") + other("a: max(y)\nB: a > 1\nC: OLD > 2"),
			want: "OLD: S\nA: <OLD> > 1\na: max(y)\nB: <a> > 1\nC: OLD > 2",
		},
		{name: "a person's own rule", text: named("", "a: S\nB: a > 1"), want: "a: S\nB: a > 1"},
	} {
		res := rewriteText(t, c.text, c.opts)
		if diff := cmp.Diff(c.want, strings.ReplaceAll(listing(res, res.Files), old, "OLD")); diff != "" {
			t.Errorf("%s:\n%s", c.name, diff)
		}
		if again := rewriteText(t, string(res.Files[0].Bytes()), c.opts); again.Rewritten > 0 {
			t.Errorf("%s: a second run gave\n%s", c.name, again.Files[0].Bytes())
		}
	}
}
