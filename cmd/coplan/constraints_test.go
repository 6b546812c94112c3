package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coplan/coplan"
)

// constraintsExample costs 30 under its summed error budget, and 70 under equal shares.
const constraintsExample = "../../memo/testdata/constraints.json"

func fileText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTheTextAndThePageShowEachConstraint(t *testing.T) {
	page := filepath.Join(t.TempDir(), "plan.html")
	_, stdout, stderr := piped(t, "", "select", constraintsExample, "--html", page)
	if want := "Constraints\n  balance        1.5, at least -1, at most 2  [<i>Ours</i>]\n"; !strings.Contains(stdout, want) {
		t.Errorf("got %s%s, want %q", stdout, stderr, want)
	}
	if want := "<b>balance</b> 1.5, at least -1, at most 2  [&lt;i&gt;Ours&lt;/i&gt;]"; !strings.Contains(fileText(t, page), want) {
		t.Errorf("the page lacks %q", want)
	}
}

func TestBadAndConflictingConstraints(t *testing.T) {
	misspelt := save(t, strings.Replace(fileText(t, constraintsExample), `"coarse": 1.5`, `"corse": 1.5`, 1))
	const conflict = `none meets constraint "balance" and the option to forbid "coarse" and the option to forbid "fine" together`
	model := filepath.Join(t.TempDir(), "model.mps")
	for _, command := range [][]string{{"select"}, {"tradeoff", "cores"}, {"export", "-o", model}, {"compare"}} {
		code, _, stderr := piped(t, "", append([]string{command[0], misspelt}, command[1:]...)...)
		if code != 2 || !strings.Contains(stderr, misspelt) || !strings.Contains(stderr, `15:41: constraints[0].runs["corse"]: constraint "balance": there is no candidate`) {
			t.Errorf("%s: exit %d, %s", command[0], code, stderr)
		}
		if len(command) > 2 || command[0] == "compare" {
			continue
		}
		flags := strings.Fields("--forbid coarse --forbid fine --limit memory_bytes=1")
		code, _, stderr = piped(t, "", append(append([]string{command[0], constraintsExample}, command[1:]...), flags...)...)
		if code != 3 || !strings.HasSuffix(stderr, conflict+"\n") {
			t.Errorf("%s: exit %d, %s", command[0], code, stderr)
		}
	}
}

func TestEveryCommandThatPlansTakesTheErrorBudget(t *testing.T) {
	models := map[string]bool{}
	for rule, want := range map[string]float64{"sum": 30, "equal_shares": 70} {
		selected := pipedJSON[coplan.Selection](t, "", "select", constraintsExample, "--error-budget", rule)
		curve := pipedJSON[coplan.Curve](t, "", "tradeoff", constraintsExample, "cores", "--error-budget", rule)
		if selected.Cost != want || curve.Points[0].Plan.Cost != want {
			t.Errorf("%s: select gives %g and tradeoff %g, want %g", rule, selected.Cost, curve.Points[0].Plan.Cost, want)
		}
		_, compared, stderr := piped(t, "", "compare", constraintsExample, "--solvers", "builtin", "--error-budget", rule)
		if !strings.Contains(compared, fmt.Sprintf(" %g ", want)) {
			t.Errorf("%s: compare gives %s%s", rule, compared, stderr)
		}
		model := filepath.Join(t.TempDir(), "model.lp")
		piped(t, "", "export", constraintsExample, "-o", model, "--error-budget", rule)
		models[rule] = strings.Contains(fileText(t, model), "error_budget(")
	}
	if !models["sum"] || models["equal_shares"] {
		t.Errorf("the exports that have the row error_budget: %v", models)
	}
	if code, _, stderr := piped(t, smallMPS, "compare", "-", "--error-budget", "sum"); code != 2 {
		t.Errorf("for an MPS file: exit %d, %s", code, stderr)
	}
}

func TestAnExportWithNoPricesDrawsAWarning(t *testing.T) {
	for prices, warns := range map[string]bool{`"cpu_op": 1`: false, ``: true} {
		text := strings.Replace(fileText(t, constraintsExample), `"cpu_op": 1`, prices, 1)
		code, _, stderr := piped(t, text, "export", "-", "-o", filepath.Join(t.TempDir(), "model.mps"))
		if code != 0 || strings.Contains(stderr, "see prices") != warns {
			t.Errorf("prices {%s}: exit %d, %s", prices, code, stderr)
		}
	}
}
