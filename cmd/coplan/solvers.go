package main

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"strings"

	"github.com/coplan/coplan/cmd/cli"
	"github.com/coplan/coplan/internal/human"
	"github.com/coplan/coplan/lp"
	"github.com/coplan/coplan/lp/backends"
)

type solverJSON struct {
	Name      string `json:"name"`
	Available bool   `json:"available"`
	Default   bool   `json:"default"`
	Version   string `json:"version,omitempty"`
	// Advice says why the solver was not found, and how to install it.
	Advice string `json:"advice,omitempty"`
}

func solversCommand(fs *flag.FlagSet) cli.Action {
	asJSON := fs.Bool("json", false, "print JSON, and nothing else")
	return func(_ context.Context, env cli.Env, args []string) error {
		if len(args) > 0 {
			return cli.Usagef("solvers takes no arguments, but got %q", args[0])
		}
		found := findSolvers()
		if *asJSON {
			return cli.WriteJSON(env.Stdout, found)
		}
		w := bufio.NewWriter(env.Stdout)
		for _, s := range found {
			switch {
			case !s.Available:
				fmt.Fprintf(w, "%-8s  not found\n", s.Name)
				for part := range strings.SplitSeq(s.Advice, "; ") {
					fmt.Fprintf(w, "%-8s  %s\n", "", human.Plain(part))
				}
			case s.Default:
				fmt.Fprintf(w, "%-8s  %s (the default)\n", s.Name, human.Plain(s.Version))
			default:
				fmt.Fprintf(w, "%-8s  %s\n", s.Name, human.Plain(s.Version))
			}
		}
		return w.Flush()
	}
}

func findSolvers() []solverJSON {
	var found []solverJSON
	chosen := backends.Default().Name()
	for _, b := range backends.All() {
		s := solverJSON{Name: b.Name, Available: b.Err == nil, Default: b.Name == chosen, Version: b.Version}
		if b.Err != nil {
			s.Advice = strings.TrimPrefix(b.Err.Error(), lp.ErrUnavailable.Error()+": ")
		}
		found = append(found, s)
	}
	return found
}
