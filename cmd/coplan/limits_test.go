package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/coplan/coplan"
)

const limitsExample = "../../examples/limits/memo.json"

func save(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "plan.json")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Each line that the manual shows under a command is in its output.
func TestTheManualOfLimits(t *testing.T) {
	manual, err := os.ReadFile("../../docs/limits.md")
	if err != nil {
		t.Fatal(err)
	}
	sessions := regexp.MustCompile("(?m)^\\$ coplan (.*)\n((?:[^$`].*\n|\n)*)").FindAllStringSubmatch(string(manual), -1)
	if len(sessions) < 5 {
		t.Fatalf("%d commands", len(sessions))
	}
	saved := ""
	for _, session := range sessions {
		command, redirected := strings.CutSuffix(session[1], " > plan.json")
		command = strings.NewReplacer("examples/", "../../examples/", "plan.json", saved).Replace(command)
		_, stdout, stderr := piped(t, "", strings.Fields(command)...)
		if redirected {
			saved = save(t, stdout)
		}
		got := strings.ReplaceAll(stdout+stderr, "../../", "")
		for line := range strings.Lines(session[2]) {
			if !strings.Contains(got, line) {
				t.Errorf("coplan %s does not print %q:\n%s", session[1], line, got)
			}
		}
	}
}

func TestFromReadsPlansAsTheyAreSaved(t *testing.T) {
	_, earlier, _ := piped(t, "", "select", limitsExample, "--json", "--forbid", "stock-view", "--forbid", "visits-view")
	want := &coplan.Changes{Build: []string{"stock-view", "visits-view"}, Keep: []string{"sales-view"}, Drop: []string{}}
	for name, content := range map[string]string{
		"as written":   earlier,
		"BOM and CRLF": "\ufeff" + strings.ReplaceAll(earlier, "\n", "\r\n"),
		"with no keep": strings.ReplaceAll(earlier, `"keep": "always",`, ""),
	} {
		s := pipedJSON[coplan.Selection](t, "", "select", limitsExample, "--from", save(t, content))
		if diff := cmp.Diff(want, s.Changes); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestFromRefusesWhatIsNoPlan(t *testing.T) {
	for content, says := range map[string]string{
		"":                                   "plan.json:1:1: not JSON: unexpected end",
		"{\n \"nodes\": [}":                  "plan.json:2:12: not JSON: invalid character",
		"[]":                                 "plan.json:1:1: expected an object, found a list",
		"{}":                                 "plan.json: this is no plan",
		`{"format": "coplan-memo/1"}`:        `plan.json: the format is "coplan-memo/1"`,
		`{"nodes": 7}`:                       "plan.json:1:11: nodes: expected a list, found a number",
		`{"nodes": [], "outputs": {"o": 3}}`: `plan.json: outputs["o"] is node 3`,
	} {
		code, stdout, stderr := piped(t, "", "select", limitsExample, "--from", save(t, content))
		if code != 2 || stdout != "" || !strings.Contains(stderr, says) {
			t.Errorf("%q: exit %d, %q; want %q", content, code, stderr, says)
		}
	}
}

func TestTradeoffWritesJSONAndAPage(t *testing.T) {
	page := filepath.Join(t.TempDir(), "curve.html")
	curve := pipedJSON[coplan.Curve](t, "", "tradeoff", limitsExample, "memory_bytes", "--amounts", "4GiB,8GB", "--limit", "views=2", "--html", page)
	var used []float64
	for _, point := range curve.Points {
		used = append(used, point.Plan.Resources[curve.Resource])
	}
	if diff := cmp.Diff([]float64{3e8, 4.2e9, 7.6e9, 9.1e9}, used); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if html, err := os.ReadFile(page); err != nil || strings.Count(string(html), "<circle") != len(used) {
		t.Errorf("error %v, page:\n%s", err, html)
	}
}
