package rulefile

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func parse(t *testing.T, text string) *File {
	t.Helper()
	f, err := Parse("rules.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// edit replaces "old" in the last rule, and records it just before.
func edit(f *File) (*File, error) {
	rules := f.Groups[len(f.Groups)-1].Rules
	r := rules[len(rules)-1]
	return f.Apply(Changes{
		Exprs:  map[*Rule]string{r: strings.ReplaceAll(r.Expr, "old", ":new")},
		Before: map[*Rule][]Recording{r: {{":new", `sum(old{a="b: c"})`}}},
	})
}

const added = "- record: :new\n    expr: 'sum(old{a=\"b: c\"})'\n  "

var edits = []struct{ name, before, after string }{
	{"plain", "- alert: A\n    expr: old > 1 # why\n", added + "- alert: A\n    expr: :new > 1 # why\n"},
	{"plain over lines", "- expr: old\n      > 1\n    alert: A", added + "- expr: :new > 1\n    alert: A"},
	{"head comment", "# about A\n  - alert: A\n    expr: old\n", added + "# about A\n  - alert: A\n    expr: :new\n"},
	{"single quotes", "- {alert: Ä, expr: 'old{a=''é''}', for: 1m}\n", added + "- {alert: Ä, expr: ':new{a=''é''}', for: 1m}\n"},
	{"double quotes", "- alert: A\n    expr: \"old{a=\\\"b\\\"}\" # c\n", added + "- alert: A\n    expr: \":new{a=\\\"b\\\"}\" # c\n"},
	{
		"literal", "- alert: A\n    expr: |- # c\n      old # inner\n\n        > 1\n\n    # outer\n    for: 1m\n",
		added + "- alert: A\n    expr: |- # c\n      :new # inner\n\n        > 1\n\n    # outer\n    for: 1m\n",
	},
	{"folded", "- alert: A\n    expr: >\n      old\n      > 1\n", added + "- alert: A\n    expr: >\n      :new > 1\n"},
	{
		"stated indentation", "- alert: A\n    expr: |2\n        old\n      > 1\n",
		added + "- alert: A\n    expr: |2\n        :new\n      > 1\n",
	},
	{"dash alone", "-\n    alert: A\n    expr: old\n", added + "-\n    alert: A\n    expr: :new\n"},
	{
		"flow", "  [{alert: A, expr: old}]\n",
		`  [{"record": ":new", "expr": "sum(old{a=\"b: c\"})"}, {alert: A, expr: ":new"}]` + "\n",
	},
}

const head = "# top\n---\ngroups:\n- name: g\n  rules:\n  "

func TestMergeKeepsABlockScalarThatEndsTheFile(t *testing.T) {
	const plain = "  rules:\n  - {record: r, expr: x}\n"
	f := parse(t, "groups:\n- name: a\n"+plain+"- name: b\n"+plain+"- name: c\n  rules:\n  - alert: A\n    expr: x\n    annotations:\n      text: |\n        last")
	got, err := f.Merge(map[*Group]*Group{f.Groups[1]: f.Groups[0], f.Groups[2]: f.Groups[0]})
	if err != nil || got.Groups[0].Rules[2].Annotations["text"] != "last" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestMergeManyGroupsAtOnce(t *testing.T) {
	group := func(name string) string { return "- name: " + name + "\n  rules:\n  - {record: " + name + ", expr: x}" }
	f := parse(t, "groups:\n"+strings.Join([]string{group("a"), group("b"), group("c"), group("d"), group("e")}, "\n"))
	g := f.Groups
	got, err := f.Merge(map[*Group]*Group{g[1]: g[0], g[3]: g[0], g[4]: g[2]})
	if err != nil {
		t.Fatal(err)
	}
	var order []string
	for _, r := range Rules([]*File{got}) {
		order = append(order, r.Group.Name+r.Record)
	}
	if want := "aa ab ad cc ce"; strings.Join(order, " ") != want {
		t.Errorf("got the groups and rules %q, want %q", order, want)
	}
}

func TestEditsKeepEverythingElse(t *testing.T) {
	savedAs := map[string]func(string) string{
		"clean":   func(s string) string { return s },
		"old Mac": func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"windows": func(s string) string { return byteOrderMark + strings.ReplaceAll(s, "\n", "\r\n") },
	}
	for _, c := range edits {
		for how, save := range savedAs {
			got, err := edit(parse(t, save(head+c.before)))
			if err != nil {
				t.Errorf("%s, %s: %v", c.name, how, err)
			} else if diff := cmp.Diff(save(head+c.after), string(got.Bytes())); diff != "" {
				t.Errorf("%s, %s:\n%s", c.name, how, diff)
			}
		}
	}
}

func TestMergeMovesRulesWithTheirComments(t *testing.T) {
	f := parse(t, `kind: PrometheusRule
spec:
  groups:
  - name: a
    rules:
    - {record: a, expr: x}
  - name: b
    rules: [{record: b, expr: x}]
  # about c
  - rules:
        # about the rule
        - record: c
          expr: |
            x
    name: c
status: {}
`)
	got, err := f.Merge(map[*Group]*Group{f.Groups[2]: f.Groups[0]})
	if err != nil {
		t.Fatal(err)
	}
	want := `kind: PrometheusRule
spec:
  groups:
  - name: a
    rules:
    - {record: a, expr: x}
    # From the group "c".
    # about c
    # about the rule
    - record: c
      expr: |
        x
  - name: b
    rules: [{record: b, expr: x}]
status: {}
`
	if diff := cmp.Diff(want, string(got.Bytes())); diff != "" {
		t.Error(diff)
	}
}

func TestAnchorsFreezeWhatTheyShare(t *testing.T) {
	f := parse(t, `groups:
- name: a
  rules:
  - &first {alert: A, expr: x}
  - {<<: *first, alert: B}
  - {alert: C, expr: &e y}
  - {alert: D, expr: *e}
  - {alert: E, expr: z}
- {name: b, rules: &list [{alert: F, expr: x}]}
- {name: c, rules: *list}
`)
	var frozen []string
	for _, g := range f.Groups {
		for _, r := range g.Rules {
			if r.Frozen != "" {
				frozen = append(frozen, r.Name()+r.Expr)
			}
		}
	}
	if diff := cmp.Diff([]string{"Ax", "Bx", "Cy", "Dy", "Fx", "Fx"}, frozen); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyWhatIsKnownToBeSafeMayBeEdited(t *testing.T) {
	const groups = "groups: [{name: g, rules: [{alert: A, expr: x}]}]"
	for text, want := range map[string]string{
		groups: "",
		"{kind: PrometheusRule, spec: {" + groups + "}}":                                  "",
		"{kind: List, items: [{kind: PrometheusRule, spec: {" + groups + "}}]}":           "",
		strings.Replace(groups, "name: g", "name: g, partial_response_strategy: warn", 1): "partial_response_strategy",
		"kind: Namespace\n---\n" + groups:                                                 "only the first document",
		"{kind: VMRule, spec: {" + groups + "}}":                                          "neither",
		"{apiVersion: other/v1, kind: PrometheusRule, spec: {" + groups + "}}":            "neither",
		"namespace: mimir\n" + groups:                                                     `"namespace"`,
		strings.Replace(groups, "name: g", "name: g, concurrency: 2", 1):                  "concurrency",
		strings.Replace(groups, "expr: x", "expr: 'sum('", 1):                             "does not parse",
	} {
		rule := Rules([]*File{parse(t, text)})[0]
		got := rule.Frozen + rule.Group.ForeignKey
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: frozen because %q, want %q", text, got, want)
		}
	}
	if f := parse(t, "{kind: User, spec: {groups: [viewers, {name: admins}]}}"); len(f.Groups) > 0 {
		t.Errorf("found the rule groups %v", f.Groups)
	}
}

func TestJSONKeepsItsEscapes(t *testing.T) {
	const before = `{"groups": [{"name": "\ud83d\udd25\/", "rules": [{"alert": "\ud83d\udd25", "expr": "old"}]}]}`
	got, err := edit(parse(t, before))
	if err != nil {
		t.Fatal(err)
	}
	text := got.Bytes()
	if got.Groups[0].Name != "🔥/" || !json.Valid(text) || !bytes.Contains(text, []byte(`{"alert": "\ud83d\udd25", "expr": ":new"}`)) {
		t.Errorf("got the group %q in %s", got.Groups[0].Name, text)
	}
}

// An edit may be refused, but it never panics or changes another rule.
func FuzzEdit(f *testing.F) {
	for _, c := range edits {
		f.Add(head + c.before)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Parse("f", []byte(text))
		if err != nil || len(file.Groups) == 0 {
			return
		}
		rules := file.Groups[len(file.Groups)-1].Rules
		if len(rules) == 0 || rules[len(rules)-1].Frozen != "" {
			return
		}
		if got, err := edit(file); err == nil && len(got.Groups[len(got.Groups)-1].Rules) != len(rules)+1 {
			t.Errorf("lost a rule:\n%s", got.Bytes())
		}
	})
}
