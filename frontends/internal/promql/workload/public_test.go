package workload_test

import (
	"os"
	"testing"

	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

func TestPublicRuleFilesLoseNothing(t *testing.T) {
	const dir = "../../../../../shared/workloads/rules"
	if _, err := os.Stat(dir); err != nil {
		t.Skip("the public rule files are not here")
	}
	w, err := workload.Load(t.Context(), []string{dir}, workload.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if len(w.Queries) != 1072 || len(w.Notes) > 0 {
		t.Errorf("got %d queries, want 1072; notes: %q", len(w.Queries), w.Notes)
	}
}
