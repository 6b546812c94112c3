package lpsolve_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/lpsolve"
	"github.com/coplan/coplan/lp/lptest"
	"github.com/coplan/coplan/tests/testenv"
)

func TestConformance(t *testing.T) { lptest.Run(t, testenv.Solver(t, "lpsolve")) }

func TestMissingLibrarySaysHowToInstall(t *testing.T) {
	t.Setenv("COPLAN_LPSOLVE_LIB", filepath.Join(t.TempDir(), "none"))
	_, err := lpsolve.New().Version()
	if !errors.Is(err, lp.ErrUnavailable) || !strings.Contains(err.Error(), "; install ") {
		t.Fatalf("got %v, want ErrUnavailable with advice", err)
	}
}
