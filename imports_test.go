package coplan_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// Data moves one way: a package may import only from the layers before its own.
var layers = [][]string{
	{"internal/human", "internal/suggest", "internal/textfile", "internal/atomicfile", "internal/par", "internal/dynlib"},
	{"memo"}, {"plan", "accuracy", "internal/index", "internal/memogen"}, {"internal/dag"}, {"cost"}, {"internal/judge"}, {"contexts"},
	{"internal/tariff", "internal/enumerate"}, {"internal/greedy", "internal/relax"},
	{"lp"}, {"formulation"}, {"costterms", "decode"}, {"internal/search"},
	{"lp/"}, {"internal/backends"}, {""},
}

func layerOf(pkg string) int {
	i := slices.IndexFunc(layers, func(layer []string) bool {
		return slices.Contains(layer, pkg) || layer[0] == "lp/" && strings.HasPrefix(pkg, "lp/")
	})
	if i < 0 { // commands, examples, and what only they use
		return len(layers)
	}
	return i
}

func TestImportDirections(t *testing.T) {
	const module = "github.com/coplan/coplan"
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	local := func(path string) string { return strings.TrimPrefix(strings.TrimPrefix(path, module), "/") }
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		pkg := local(paths[0])
		inLP := func(pkg string) bool { return pkg == "lp" || strings.HasPrefix(pkg, "lp/") }
		for _, path := range paths[1:] {
			from, to := layerOf(pkg), layerOf(local(path))
			switch {
			case strings.Contains(path, "glog") && from < len(layers):
				t.Errorf("%s imports glog, which is for commands", paths[0])
			case !strings.HasPrefix(path, module), from == len(layers), inLP(pkg) && inLP(local(path)) && pkg != "lp":
			case to >= from:
				t.Errorf("%s imports %s, which is not before it", paths[0], path)
			case inLP(pkg) && to > 0:
				t.Errorf("%s imports %s, but must know nothing of queries", paths[0], path)
			}
		}
	}
}
