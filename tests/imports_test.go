package tests_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/coplan/coplan"

// layers lists the folders of both modules, as docs/architecture.md does. Data
// moves one way: a package may import those of its own folder, and of the layers before.
var layers = [][]string{
	{"internal"},
	{"memo"},
	{"plan", "accuracy", "tests/memogen"},
	{"cost"},
	{"check"},
	{"contexts"},
	{"lp"},
	{"formulation"},
	{"costterms", "decode"},
	{"search"},
	{"report"},
	{"analysis"},
	{"."},
	{"egraph", "tests"},
	{"cmd/cli"},
	{"cmd", "examples", "tools", "frontends/internal"},
	{"frontends/internal/promql", "frontends/internal/sql"},
	{"frontends/cmd"},
}

// place returns the innermost listed folder that holds a package, and its layer, or -1.
func place(pkg string) (folder string, layer int) {
	for folder = pkg; ; folder = path.Dir(folder) {
		layer = slices.IndexFunc(layers, func(folders []string) bool { return slices.Contains(folders, folder) })
		if layer >= 0 || !strings.Contains(folder, "/") {
			return folder, layer
		}
	}
}

// objection says why a package may not import a path, or is "".
func objection(pkg, imported string) string {
	under := func(folder string) bool { return strings.HasPrefix(pkg+"/", folder+"/") }
	other, local := strings.CutPrefix(imported, module)
	other = path.Clean("./" + other)
	folder, layer := place(pkg)
	otherFolder, otherLayer := place(other)
	promQL := strings.Contains(imported, "github.com/prometheus/") || otherFolder == "frontends/internal/promql"
	switch {
	case layer < 0:
		return "is in no layer"
	case promQL && !under("frontends/internal/promql") && !under("frontends/cmd/coplan-promql"):
		return "would link Prometheus into coplan-sql"
	case strings.HasSuffix(imported, "/glog") && !under("cmd") && !under("frontends/cmd"):
		return "is a library, and glog is for commands"
	case !local, folder == otherFolder:
	case under("lp") && otherLayer > 0 && !strings.HasPrefix(other+"/", "lp/"):
		return "must know nothing of queries"
	case otherLayer > layer, otherLayer == layer && !under("lp"):
		return "is not after it"
	}
	return ""
}

// The files are parsed, and not listed by go, which would download the front ends' modules.
func TestImportDirections(t *testing.T) {
	t.Chdir("..")
	files := 0
	err := filepath.WalkDir(".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name()[0] == '.' || entry.Name() == "testdata"):
			return filepath.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		pkg := filepath.ToSlash(filepath.Dir(name))
		files++
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
			if why := objection(pkg, imported); why != "" {
				t.Errorf("%s imports %s, but %s", name, imported, why)
			}
		}
		return nil
	})
	if err != nil || files == 0 {
		t.Errorf("%d files, error %v", files, err)
	}
}

func TestImportsAgainstTheDirectionAreFound(t *testing.T) {
	for pkg, imported := range map[string]string{
		"memo":                        module + "/plan",
		"lp/highs":                    module + "/memo",
		"internal/human":              module + "/memo",
		"report":                      "github.com/golang/glog",
		"cmd/coplan":                  module + "/frontends/internal/prices",
		"frontends/cmd/coplan-sql":    module + "/frontends/internal/promql/canon",
		"frontends/internal/document": "github.com/prometheus/common/model",
		"frontends/internal/whynot":   module + "/frontends/internal/sql/rel",
		"unlisted":                    "fmt",
	} {
		if objection(pkg, imported) == "" {
			t.Errorf("%s may import %s", pkg, imported)
		}
	}
}
