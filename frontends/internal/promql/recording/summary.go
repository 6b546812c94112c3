package recording

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/coplan/coplan/frontends/internal/promql/estimate"
	"github.com/coplan/coplan/internal/human"
)

// FirstStepFolder holds the files to deploy while panes warm up.
const FirstStepFolder = "step-1"

// Output is a file to write. Its path is relative to the output folder.
type Output struct {
	Path string
	Text []byte
}

// Outputs are all the files, changed or not, laid out as the inputs are below
// the folder that they have in common.
func (r *Result) Outputs() (all []Output) {
	var inputs []string
	for _, f := range r.Original {
		inputs = append(inputs, f.Path)
	}
	for _, d := range r.Dashboards {
		inputs = append(inputs, d.Path)
	}
	paths := relativePaths(inputs)
	for i, f := range r.Files {
		if i < len(r.Original) {
			all = append(all, Output{paths[i], f.Bytes()})
		} else {
			all = append(all, Output{DashboardRules, f.Bytes()})
		}
	}
	for i, d := range r.Dashboards {
		all = append(all, Output{paths[len(r.Original)+i], d.Text})
	}
	for i, f := range r.FirstStep {
		all = append(all, Output{filepath.Join(FirstStepFolder, paths[i]), f.Bytes()})
	}
	return all
}

func relativePaths(paths []string) []string {
	parts := make([][]string, len(paths))
	for i, path := range paths {
		if absolute, err := filepath.Abs(path); err == nil {
			path = absolute
		}
		parts[i] = strings.Split(strings.TrimSuffix(path, ".gz"), string(filepath.Separator))
	}
	common := 0
	for len(parts) > 0 && !slices.ContainsFunc(parts, func(p []string) bool { return len(p) <= common+1 || p[common] != parts[0][common] }) {
		common++
	}
	relative := make([]string, len(paths))
	for i := range parts {
		if relative[i] = filepath.Join(parts[i][common:]...); filepath.Ext(relative[i]) == "" && !exists(paths[i]) {
			relative[i] = "rules.yaml" // It came from standard input.
		}
	}
	return relative
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Summary is the report of the rules command.
type Summary struct {
	Format    string      `json:"format"`
	Added     []AddedRule `json:"added"`
	Rewritten int         `json:"rewritten"`
	// Saving is the predicted share of the cost, and SampleSaving of the samples read.
	Saving       float64 `json:"saving"`
	SampleSaving float64 `json:"samples_saving"`
	CostBefore   float64 `json:"cost_per_second_before"`
	CostAfter    float64 `json:"cost_per_second_after"`
	// Changes say how results will differ. With none, they will not.
	Changes     []string `json:"changes,omitempty"`
	Rollout     []string `json:"rollout,omitempty"`
	Written     []string `json:"written,omitempty"`
	Assumptions []string `json:"assumptions,omitempty"`
	Notes       []string `json:"notes,omitempty"`
}

// AddedRule is a new recording rule.
type AddedRule struct {
	File    string   `json:"file"`
	Group   string   `json:"group"`
	Record  string   `json:"record"`
	Expr    string   `json:"expr"`
	Readers []string `json:"readers"`
}

// Summarize describes the result, which was written to these files.
func (r *Result) Summarize(written []string) *Summary {
	before, after := r.Predict(nil, 0)
	s := &Summary{
		Format: "coplan-rules/1", Added: []AddedRule{}, Rewritten: r.Rewritten, CostBefore: before.Dollars, CostAfter: after.Dollars,
		Saving: Saved(before.Dollars, after.Dollars), SampleSaving: Saved(before.Samples, after.Samples),
		Changes: r.changes(), Written: written, Assumptions: r.Assumptions, Notes: r.Notes,
	}
	for _, a := range r.Added {
		s.Added = append(s.Added, AddedRule{a.Group.File.Path, a.Group.Name, a.Record, a.Expr, a.Readers})
	}
	if r.FirstStep != nil {
		var warmUp time.Duration
		for _, w := range r.Windows {
			warmUp = max(warmUp, w.Width+w.Pane)
		}
		s.Rollout = []string{
			fmt.Sprintf("Deploy the files in %s/. They only add the panes, and change no result.", FirstStepFolder),
			fmt.Sprintf("After %s, when the longest window is full, deploy the other files. Before that, a window covers only the time since step 1.", model.Duration(warmUp)),
		}
	}
	return s
}

// Saved is the share by which after is less than before.
func Saved(before, after float64) float64 {
	if before == 0 {
		return 0
	}
	return 1 - after/before
}

func (r *Result) changes() (all []string) {
	for _, m := range r.Merges {
		all = append(all, fmt.Sprintf("%s: the rules of %q now run at the end of %q, at its phase; their pending alerts start again", m.File, m.From, m.Into))
	}
	if r.Stale {
		all = append(all, fmt.Sprintf("some rules read another group's results, up to one interval (at most %s) old; deploy all the files together",
			model.Duration(r.Options.Staleness)))
	}
	for i, d := range r.Dashboards {
		if !slices.Equal(d.Text, r.OriginalDashboards[i].Text) {
			all = append(all, fmt.Sprintf("%s: panels read series that are up to %s old, and show nothing from before their rule was deployed",
				d.Path, model.Duration(r.Options.EvaluationInterval)))
		}
	}
	for _, w := range r.Windows {
		text := fmt.Sprintf("[%s] windows come from %s panes: they may miss or add %s of data, an error of up to %.2g%% on steady series",
			model.Duration(w.Width), model.Duration(w.Pane), model.Duration(w.Slack), 100*w.Error(0))
		if !slices.Contains(all, text) {
			all = append(all, text)
		}
	}
	return all
}

const (
	secondsPerMonth = 730 * 3600
	readersShown    = 6
)

// Write writes the summary for a person.
func (s *Summary) Write(w io.Writer) {
	line := func(format string, args ...any) { fmt.Fprintln(w, human.Plain(fmt.Sprintf(format, args...))) }
	for i, a := range s.Added {
		if i == 0 || a.File != s.Added[i-1].File || a.Group != s.Added[i-1].Group {
			line("%s, group %s", a.File, a.Group)
		}
		line("  + %s", a.Record)
		line("      = %s", a.Expr)
		line("      read by %s", estimate.List(a.Readers, readersShown))
	}
	switch {
	case s.Rewritten == 0 && len(s.Notes) > 0:
		line("Nothing here is worth sharing, or safe to: see the notes.")
	case s.Rewritten == 0:
		line("Nothing here is worth sharing.")
	default:
		line("%s added, %s rewritten.", human.Count(len(s.Added), "recording rule", "recording rules"), human.Count(s.Rewritten, "expression", "expressions"))
		line("Predicted: %.1f%% fewer samples read, and %.1f%% less cost with the new series stored ($%.3g to $%.3g a month).",
			100*s.SampleSaving, 100*s.Saving, s.CostBefore*secondsPerMonth, s.CostAfter*secondsPerMonth)
	}
	if len(s.Changes) == 0 {
		line("Results do not change.")
	}
	for _, section := range []struct {
		title string
		lines []string
	}{{"What changes", s.Changes}, {"Roll out in two steps", s.Rollout}, {"Assumed (--stats gives facts)", s.Assumptions}, {"Notes", s.Notes}, {"Wrote", s.Written}} {
		for i, text := range section.lines {
			if i == 0 {
				line("%s:", section.title)
			}
			line("  %s", text)
		}
	}
}
