package recording

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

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
	for n, step := range r.Steps {
		for i, f := range step.Files {
			all = append(all, Output{filepath.Join(stepFolder(n), paths[i]), f.Bytes()})
		}
	}
	if r.Backfill != nil {
		all = append(all, Output{filepath.FromSlash(BackfillFile), r.Backfill})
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
