package syntax

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v6"
)

func TestTheCacheIsUsedAndMended(t *testing.T) {
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, t.TempDir())
	}
	home, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	// cached loads the parser, which must work, and lists the files that it leaves.
	cached := func() []string {
		t.Helper()
		l, err := load()
		if err != nil {
			t.Fatal(err)
		}
		err = l.run("pg_query_parse_protobuf", "pg_query_free_protobuf_parse_result", "SELECT FROM FROM", &pg.ParseResult{})
		if bad, ok := errors.AsType[*grammarError](err); !ok || bad.cursor != 13 {
			t.Errorf("got %v", err)
		}
		files, err := filepath.Glob(filepath.Join(home, "coplan", "sql-parser", "*", "*"))
		if err != nil {
			t.Fatal(err)
		}
		return files
	}
	files := cached()
	if len(files) == 0 {
		t.Fatal("the cache is empty")
	}
	first, errFirst := os.Stat(files[0])
	cached()
	if second, err := os.Stat(files[0]); errFirst != nil || err != nil || !os.SameFile(first, second) {
		t.Fatal("the second load compiled the parser again", errFirst, err)
	}
	if err := os.Truncate(files[0], first.Size()/2); err != nil {
		t.Fatal(err)
	}
	if files := cached(); len(files) > 0 {
		t.Errorf("the broken cache is still there: %q", files)
	}
}
