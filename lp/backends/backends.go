// Package backends lists the solver back ends and picks among them.
//
//	res, err := lp.Solve(ctx, model, backends.Default(), lp.Options{})
package backends

import (
	"fmt"
	"strings"

	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/builtin"
	"github.com/coplan/coplan/lp/cbc"
	"github.com/coplan/coplan/lp/highs"
	"github.com/coplan/coplan/lp/isolate"
	"github.com/coplan/coplan/lp/lpsolve"
	"github.com/coplan/coplan/lp/scip"
)

// Backend is a solver and what was found of it on this machine.
type Backend struct {
	Name   string
	Solver lp.Solver
	// Version is set if the solver is present.
	Version string
	// Err is set if it is not. It wraps [lp.ErrUnavailable] and says how to
	// install the solver.
	Err error
}

// installable is a back end that needs something besides Go.
type installable interface {
	Version() (string, error)
}

// isolated holds, by name, the back ends that Isolate has moved to child processes.
var isolated = map[string]lp.Solver{}

// Isolate makes the native libraries run in child processes from now on, so that
// their crashes are errors. A command calls it first thing in main: see [isolate.Main].
func Isolate() {
	for _, s := range isolate.Main(highs.New(), lpsolve.New()) {
		isolated[s.Name()] = s
	}
}

// solvers returns the back ends, best first. None after the built-in one is
// ever the default.
func solvers() []lp.Solver {
	return []lp.Solver{highs.New(), cbc.New(), builtin.New(), scip.New(), lpsolve.New()}
}

func probe(s lp.Solver) Backend {
	b := Backend{Name: s.Name(), Solver: s, Version: "built in"}
	if safe, ok := isolated[b.Name]; ok {
		b.Solver = safe
	}
	if external, ok := s.(installable); ok {
		b.Version, b.Err = external.Version()
	}
	return b
}

// Names returns the names of all back ends, present or not.
func Names() []string {
	var names []string
	for _, s := range solvers() {
		names = append(names, s.Name())
	}
	return names
}

// All looks for every back end.
func All() []Backend {
	var all []Backend
	for _, s := range solvers() {
		all = append(all, probe(s))
	}
	return all
}

// Default returns HiGHS if it is present, then CBC, then the built-in solver.
func Default() lp.Solver {
	for _, s := range solvers() {
		if b := probe(s); b.Err == nil {
			return b.Solver
		}
	}
	return builtin.New()
}

// ByName returns the back end of that name; "" and "auto" are the default.
// For one that is not installed, the error wraps [lp.ErrUnavailable].
func ByName(name string) (lp.Solver, error) {
	if name == "" || name == "auto" {
		return Default(), nil
	}
	for _, s := range solvers() {
		if strings.EqualFold(s.Name(), strings.ReplaceAll(name, "_", "")) {
			b := probe(s)
			if b.Err != nil {
				return nil, b.Err
			}
			return b.Solver, nil
		}
	}
	return nil, fmt.Errorf("unknown solver %q: choose auto, %s", name, strings.Join(Names(), ", "))
}
