package mpsfile

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/coplan/coplan/internal/atomicfile"
	"github.com/coplan/coplan/lp"
)

// Exporter is a back end that saves each model, as a solver would get it.
type Exporter struct {
	dir  string
	next lp.Solver

	mu    sync.Mutex
	files []string
}

// NewExporter returns a back end that writes 0001-NAME.mps, 0002-NAME.mps and
// so on into dir, replacing files of those names, and passes each model on to
// next. If next is nil, every solve ends with the status [lp.Unknown].
func NewExporter(dir string, next lp.Solver) *Exporter { return &Exporter{dir: dir, next: next} }

// Name is "export", with the name of the back end that solves, if any.
func (e *Exporter) Name() string {
	if e.next == nil {
		return "export"
	}
	return "export+" + e.next.Name()
}

// Features implements [lp.Describer]: those of the back end that solves, and Names.
func (e *Exporter) Features() lp.Features {
	features := lp.FeaturesOf(e.next)
	features.Names = true
	return features
}

// Files returns the paths written so far, in order.
func (e *Exporter) Files() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.files)
}

// Solve implements [lp.Solver]; call it through [lp.Solve].
func (e *Exporter) Solve(ctx context.Context, p *lp.Problem, opts lp.Options) (*lp.Result, error) {
	if err := e.save(p); err != nil {
		return nil, err
	}
	if e.next == nil {
		return &lp.Result{Status: lp.Unknown, Bound: -lp.Inf}, nil
	}
	return e.next.Solve(ctx, p, opts)
}

func (e *Exporter) save(p *lp.Problem) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if err := os.MkdirAll(e.dir, 0o777); err != nil {
		return err
	}
	path := filepath.Join(e.dir, fmt.Sprintf("%04d-%s.mps", len(e.files)+1, title(p)))
	if err := atomicfile.Write(path, func(w io.Writer) error { return Write(w, p) }); err != nil {
		return err
	}
	e.files = append(e.files, path)
	return nil
}
