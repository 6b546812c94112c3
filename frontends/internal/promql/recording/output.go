package recording

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/prometheus/prometheus/model/rulefmt"
	"go.yaml.in/yaml/v3"

	"github.com/coplan/coplan/frontends/internal/document"
)

// Output is a file to write. Its path is relative to the output folder.
type Output struct {
	Path string
	Text []byte
	// Sources are the inputs whose text is in it.
	Sources []string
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
	paths, rules := relativePaths(inputs), len(r.Original)
	for i, f := range r.Files {
		if i < rules {
			all = append(all, Output{paths[i], f.Bytes(), inputs[i : i+1]})
		} else {
			all = append(all, Output{DashboardRules, f.Bytes(), inputs[rules:]})
		}
	}
	for i, d := range r.Dashboards {
		all = append(all, Output{paths[rules+i], d.Text, []string{d.Path}})
	}
	for n, step := range r.Steps {
		for i, f := range step.Files {
			all = append(all, Output{filepath.Join(stepFolder(n), paths[i]), f.Bytes(), inputs[i : i+1]})
		}
	}
	if r.Backfill != nil {
		all = append(all, Output{filepath.FromSlash(BackfillFile), r.Backfill, inputs[:rules]})
	}
	return all
}

// Over is the text to write where this path may have an earlier run's. All runs share the
// names of [DashboardRules] and [BackfillFile], so those keep the rules that this one lacks.
func (o Output) Over(path string) ([]byte, error) {
	if baseName(o.Path) != DashboardRules && filepath.ToSlash(o.Path) != BackfillFile || !exists(path) {
		return o.Text, nil
	}
	var file, earlier rulefmt.RuleGroups
	text, err := document.ReadText(path)
	if err = errors.Join(err, yaml.Unmarshal(text, &earlier), yaml.Unmarshal(o.Text, &file)); err != nil {
		return nil, fmt.Errorf("the rules in %s cannot be kept: %w", path, err)
	}
	has, lacks := map[string]bool{}, false
	for _, g := range file.Groups {
		for _, rule := range g.Rules {
			has[rule.Record+rule.Alert] = true
		}
	}
	for _, g := range earlier.Groups {
		g.Rules = slices.DeleteFunc(g.Rules, func(rule rulefmt.Rule) bool { return has[rule.Record+rule.Alert] })
		lacks = lacks || len(g.Rules) > 0
		file.Groups = joined(file.Groups, g)
	}
	if !lacks {
		return o.Text, nil
	}
	text, err = yaml.Marshal(file)
	return slices.Concat(leadingComments.Find(o.Text), text), err
}

var leadingComments = regexp.MustCompile(`^(#.*\n)*`)

// joined adds a group, or its rules to the end of the one that has its name.
func joined(groups []rulefmt.RuleGroup, g rulefmt.RuleGroup) []rulefmt.RuleGroup {
	i := slices.IndexFunc(groups, func(other rulefmt.RuleGroup) bool { return other.Name == g.Name })
	if i < 0 {
		return append(groups, g)
	}
	groups[i].Rules = append(groups[i].Rules, g.Rules...)
	return groups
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
	diverges := func(p []string) bool { return len(p) <= common+1 || p[common] != parts[0][common] }
	for len(parts) > 0 && !slices.ContainsFunc(parts, diverges) {
		common++
	}
	relative := make([]string, len(paths))
	for i := range parts {
		relative[i] = filepath.Join(parts[i][common:]...)
		if filepath.Ext(relative[i]) == "" && !exists(paths[i]) {
			relative[i] = "rules.yaml" // It came from standard input.
		}
	}
	return relative
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
