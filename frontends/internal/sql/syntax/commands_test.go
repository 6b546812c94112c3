package syntax

import (
	"strings"
	"testing"
)

// FuzzSplit checks that the statements put together again are the file, but for a last semicolon.
func FuzzSplit(f *testing.F) {
	for _, seed := range []string{
		"SELECT 1 \\gset a \\\\ SELECT $q$\\$q$, E'\\''; /* /* */ \\x */", "COPY t FROM stdin;\n'\n\\.\r\n\\copy t from stdin\n1", "\\set a `b`\nTABLE t \\; \\",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Parse("", text)
		if err != nil {
			return
		}
		var whole, last string
		for _, s := range file.Statements {
			whole, last = whole+last+s.Lead, s.Source
		}
		rest, ok := strings.CutPrefix(file.Text, whole)
		rest, ends := strings.CutSuffix(rest, file.Tail)
		if !ok || !ends || last != rest && last != rest+";" && last != rest+"\n;" {
			t.Errorf("got %q, %q, %q", whole, last, file.Tail)
		}
	})
}
