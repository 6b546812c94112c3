package recording

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/rulefmt"
	"github.com/prometheus/prometheus/promql/parser"
	"go.yaml.in/yaml/v3"

	"github.com/coplan/coplan/frontends/internal/promql/rulefile"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// BackfillFile has the panes' rules, for promtool to compute their past.
const BackfillFile = "backfill/coplan-panes.yaml"

// Step is a version of the rule files to deploy while panes warm up.
type Step struct {
	Files []*rulefile.File
	// After is how much history the panes need for it.
	After time.Duration
}

func stepFolder(index int) string { return fmt.Sprint("step-", index+1) }

var inStepFolder = regexp.MustCompile(`/step-\d+/`)

// isRollout reports whether a file is part of another's rollout, as when a whole
// output folder is read again.
func isRollout(path string, all []workload.File) bool {
	slashed := func(path string) string { return "/" + filepath.ToSlash(filepath.Clean(path)) }
	path = slashed(path)
	for _, at := range inStepFolder.FindAllStringIndex(path, -1) {
		final := path[:at[0]] + path[at[1]-1:]
		if slices.ContainsFunc(all, func(f workload.File) bool { return slashed(f.Path) == final }) {
			return true
		}
	}
	return strings.HasSuffix(path, "/"+BackfillFile)
}

// planRollout adds the steps by which windows go live as their panes fill.
func (w *rewriter) planRollout(ctx context.Context) error {
	rules, past := rulefile.Rules(w.Baseline), map[string]paneRule{}
	panes := rulefile.Changes{Before: map[*rulefile.Rule][]rulefile.Recording{}}
	// Windows that reach equally far back go live together.
	byReach := map[time.Duration]time.Duration{}
	for _, window := range w.Windows {
		for _, pane := range window.panes {
			if !w.added[pane.Record] {
				continue
			}
			reach := window.Offset + window.Width
			byReach[reach] = max(byReach[reach], window.warmUp())
			if reader := rules[window.Position]; past[pane.Record].expr == nil {
				past[pane.Record] = pane
				panes.Before[reader] = append(panes.Before[reader], pane.Recording)
			}
		}
	}
	if len(byReach) == 0 {
		return nil
	}
	var first Step
	for _, f := range w.Baseline {
		edited, err := f.Apply(panes)
		if err != nil {
			return err
		}
		first.Files = append(first.Files, edited)
	}
	warmUps := slices.Compact(slices.Sorted(maps.Values(byReach)))
	w.Steps, w.WarmUp = []Step{first}, warmUps[len(warmUps)-1]
	for _, warm := range warmUps[:len(warmUps)-1] {
		step := newRewriter(w.load, w.Options)
		step.Options.MergeGroups, step.Options.Staleness = false, 0
		step.Files, step.warm = slices.Clone(first.Files), warm
		step.bystanders, step.writtenElsewhere = w.bystanders, w.writtenElsewhere
		if err := step.settle(ctx); err != nil {
			return err
		}
		w.Steps = append(w.Steps, Step{step.Files, warm})
	}
	var err error
	w.Backfill, err = w.backfill(rules, panes, past)
	return err
}

// promtoolBlock is the time that promtool backfills at once. It stops, with no error, at a block that has no evaluation.
const promtoolBlock = 2 * time.Hour

// backfillObstacle says why promtool would not write the right past for a reader's pane, or is "".
func (r *round) backfillObstacle(reader *rulefile.Rule, pane parser.Expr) string {
	switch histogram := r.possibleHistogram(pane, map[string]bool{}); {
	case r.Options.EnforcedLabel != "":
		return "would not confine them to their namespace"
	case reader.Group.Every(r.Options.EvaluationInterval) > promtoolBlock:
		return "stops early for a group that runs so seldom"
	case histogram != "":
		return fmt.Sprintf("writes nothing for native histograms, which %s may have; --stats gives its type", histogram)
	}
	return ""
}

var (
	// floatName matches the series of counters, of classic histograms and summaries, and of Prometheus itself.
	floatName = regexp.MustCompile(`_(total|count|sum|bucket)$|^(up|ALERTS)$`)
	// floatOperation matches those that give floats whatever they are given.
	floatOperation = regexp.MustCompile(`^(histogram_|count|group|min|max|quantile|absent|present)`)
)

// possibleHistogram is a selector from which native histograms may reach the
// result, or "". Recorded names are followed to their rules, each once.
func (r *round) possibleHistogram(node parser.Node, followed map[string]bool) (found string) {
	sources := parser.Children(node)
	if v, ok := node.(*parser.VectorSelector); ok {
		selector := workload.NewSelector(v.LabelMatchers)
		name, kind := selector.Metric(), r.Options.facts.About(selector).Type
		switch {
		case kind == "native_histogram", kind == "" && len(r.writers[name]) == 0 && !floatName.MatchString(name):
			return selector.String()
		case kind != "" || followed[name] || name == "ALERTS":
			return ""
		}
		followed[name] = true
		for _, writer := range r.writers[name] {
			sources = append(sources, r.rules[writer].root)
		}
	} else if floatOperation.MatchString(operation(node)) {
		return ""
	}
	for _, source := range sources {
		found = cmp.Or(found, r.possibleHistogram(source, followed))
	}
	return found
}

// backfill writes the panes as a plain rule file that any promtool reads, with a group for each interval.
// One that lacked a pane would be of no use, so then there is none.
func (w *rewriter) backfill(readers []*rulefile.Rule, panes rulefile.Changes, past map[string]paneRule) ([]byte, error) {
	var file rulefmt.RuleGroups
	for _, reader := range readers {
		every := model.Duration(reader.Group.Every(w.Options.EvaluationInterval))
		for _, pane := range panes.Before[reader] {
			if obstacle := w.last[withinGroups].backfillObstacle(reader, past[pane.Record].expr); obstacle != "" {
				w.note("there is no file to backfill the panes from, since promtool %s", obstacle)
				return nil, nil
			} else if reader.Group.Operator {
				w.note("do not backfill if prometheus-operator enforces a namespace label: promtool does not")
			}
			rule := rulefmt.Rule{Record: pane.Record, Expr: past[pane.Record].past, Labels: reader.Group.Labels}
			file.Groups = joined(file.Groups,
				rulefmt.RuleGroup{Name: "coplan-panes-" + every.String(), Interval: every, Rules: []rulefmt.Rule{rule}})
		}
	}
	text, err := yaml.Marshal(file)
	return append([]byte("# For promtool tsdb create-blocks-from rules. Do not load it in a server.\n"), text...), err
}

// rollout says how to deploy the output, which is in a folder.
func (r *Result) rollout(folder string) (lines []string) {
	if len(r.Steps) == 0 {
		return nil
	}
	lines = append(lines, fmt.Sprintf("Deploy the files in %s/. They only add the panes, and change no result.",
		stepFolder(0)))
	for i, step := range r.Steps[1:] {
		lines = append(lines, fmt.Sprintf("After %s, deploy %s/, which uses the windows that are full by then.",
			model.Duration(step.After), stepFolder(i+1)))
	}
	lines = append(lines, fmt.Sprintf("After %s, when the longest window is full, deploy the other files.",
		model.Duration(r.WarmUp)))
	if r.Backfill == nil {
		return lines
	}
	path := "'" + strings.ReplaceAll(filepath.Join(folder, BackfillFile), "'", `'\''`) + "'"
	return append(lines,
		"Or backfill, 3 hours after step 1: run this, move the blocks into the data directory, restart, and deploy the other files.",
		fmt.Sprintf("promtool tsdb create-blocks-from rules --url http://localhost:9090 --start $((($(date +%%s) - %d) / %d * %[2]d)) --output-dir blocks %s",
			r.WarmUp/time.Second, promtoolBlock/time.Second, path))
}
