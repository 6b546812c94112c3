package recording

import (
	"fmt"
	"io"
	"slices"

	"github.com/prometheus/common/model"

	"github.com/coplan/coplan/frontends/internal/prices"
	"github.com/coplan/coplan/internal/human"
)

// Summary is the report of the rules command.
type Summary struct {
	Format string `json:"format"`
	// Options starts with what was asked for.
	Options   []Choice `json:"options,omitempty"`
	Added     []Added  `json:"added"`
	Rewritten int      `json:"rewritten"`
	// Saving is the predicted share of the cost, and SampleSaving of the samples read.
	Saving       float64 `json:"saving"`
	SampleSaving float64 `json:"samples_saving"`
	CostBefore   float64 `json:"cost_per_second_before"`
	CostAfter    float64 `json:"cost_per_second_after"`
	// Changes say how results will differ. With none, they will not.
	Changes     []string    `json:"changes,omitempty"`
	LeftAlone   []LeftAlone `json:"left_alone,omitempty"`
	Rollout     []string    `json:"rollout,omitempty"`
	Written     []string    `json:"written,omitempty"`
	Assumptions []string    `json:"assumptions,omitempty"`
	Notes       []string    `json:"notes,omitempty"`
}

// Summarize describes the result, which was written to these files in a folder.
func (r *Result) Summarize(folder string, written []string) *Summary {
	before, after := r.Predict(Data{})
	return &Summary{
		Format: "coplan-rules/1", Added: append([]Added{}, r.Added...), Rewritten: r.Rewritten,
		CostBefore: before.Dollars, CostAfter: after.Dollars,
		Saving: Saved(before.Dollars, after.Dollars), SampleSaving: Saved(before.Samples, after.Samples),
		Changes: r.changes(), Rollout: r.rollout(folder), LeftAlone: r.LeftAlone,
		Written: written, Assumptions: r.Assumptions, Notes: r.Notes,
	}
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
			all = append(all, fmt.Sprintf("%s: panels read series that are up to %s old, and are empty where and when their rules did not run",
				d.Path, model.Duration(r.Options.EvaluationInterval)))
		}
	}
	if slices.ContainsFunc(r.Panels(), func(p Panel) bool { return p.Fixed }) {
		all = append(all, fmt.Sprintf("rewritten panels have [%s] for $__rate_interval or $__interval: zoomed out, they skip what falls between steps",
			model.Duration(r.Options.FixedWindow)))
	}
	for _, w := range r.Windows {
		if text := w.change(); !slices.Contains(all, text) {
			all = append(all, text)
		}
	}
	return all
}

func (w *Window) change() string {
	text := fmt.Sprintf("[%s] windows come from %s panes: ", model.Duration(w.Width), model.Duration(w.Pane))
	if w.Widest != "" {
		return text + fmt.Sprintf("an extreme may count for up to %s longer", model.Duration(w.Slack))
	}
	text += fmt.Sprintf("they may miss or add %s of data, an error of up to %.2g%% on steady series",
		model.Duration(w.Slack), 100*w.Error(0))
	if w.Lifetime > 0 {
		text += fmt.Sprintf(" that last %s or more", model.Duration(w.Lifetime))
	}
	return text
}

// Write writes the summary for a person.
func (s *Summary) Write(w io.Writer) {
	line := func(format string, args ...any) { fmt.Fprintln(w, human.Plain(fmt.Sprintf(format, args...))) }
	for _, row := range Table(s.Options) {
		line("%s", row)
	}
	line("")
	for i, a := range s.Added {
		if i == 0 || a.File != s.Added[i-1].File || a.Group != s.Added[i-1].Group {
			line("%s, group %s", a.File, a.Group)
		}
		line("  + %s", a.Record)
		line("      = %s", a.Expr)
		line("      read by %s", human.Names(a.Readers))
	}
	switch {
	case s.Rewritten == 0 && len(s.Notes) > 0:
		line("Nothing here is worth sharing, or safe to: see the notes.")
	case s.Rewritten == 0:
		line("Nothing here is worth sharing.")
	default:
		line("%s added, %s rewritten.", human.Count(len(s.Added), "recording rule", "recording rules"),
			human.Count(s.Rewritten, "expression", "expressions"))
		line("Predicted for the rewritten files: %.1f%% fewer samples read, and %.1f%% less cost (%s to %s a month).",
			100*s.SampleSaving, 100*s.Saving, prices.Money(s.CostBefore), prices.Money(s.CostAfter))
	}
	if len(s.Changes) == 0 {
		line("Results do not change.")
	}
	var leftAlone []string
	for _, l := range s.LeftAlone {
		leftAlone = append(leftAlone, fmt.Sprintf("%.0f%% of the CPU: %s (%s)", 100*l.Share, l.Name, l.Place),
			"    "+l.Reason)
	}
	for _, section := range []struct {
		title string
		lines []string
	}{
		{"What changes", s.Changes}, {"Rollout", s.Rollout}, {"Dear, and left alone", leftAlone},
		{"Assumed (--stats gives facts)", s.Assumptions}, {"Notes", s.Notes}, {"Wrote", s.Written},
	} {
		for i, text := range section.lines {
			if i == 0 {
				line("%s:", section.title)
			}
			line("  %s", text)
		}
	}
}
