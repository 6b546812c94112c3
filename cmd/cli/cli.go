// Package cli is what coplan's commands have in common: subcommands, flags,
// exit codes, Ctrl-C and progress.
package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/internal/human"
	"github.com/coplan/coplan/internal/suggest"
	"github.com/coplan/coplan/lp/backends"
)

// The exit codes of every command.
const (
	ExitFailure    = 1
	ExitBadInput   = 2
	ExitInfeasible = 3
	ExitNoPlan     = 4
)

// Env is where a command reads and writes.
type Env struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Command is one subcommand of a program.
type Command struct {
	// Args shows the positional arguments, such as "MEMO".
	Name, Args, Summary string
	// Setup declares the flags, and returns what to run once they are parsed.
	Setup func(fs *flag.FlagSet) Action
}

// Action runs a command on its positional arguments.
type Action func(ctx context.Context, env Env, args []string) error

// Main runs a program and exits. The first Ctrl-C cancels the command's
// context; a second one ends the process. Native solvers run in child processes.
func Main(program string, commands []Command) {
	backends.Isolate()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	os.Exit(Run(ctx, Env{os.Stdin, os.Stdout, os.Stderr}, program, commands, os.Args[1:]))
}

// Run runs the command that args name, and returns the exit code.
func Run(ctx context.Context, env Env, program string, commands []Command, args []string) int {
	commands = append(slices.Clip(commands), versionCommand(program))
	if slices.Equal(args, []string{"--version"}) {
		args = []string{"version"}
	}
	if len(args) == 0 {
		usage(env.Stderr, program, commands)
		return ExitBadInput
	}
	if slices.Contains([]string{"help", "-h", "-help", "--help"}, args[0]) {
		if len(args) == 1 {
			usage(env.Stdout, program, commands)
			return 0
		}
		args = []string{args[1], "--help"}
	}
	var names []string
	for _, c := range commands {
		if c.Name == args[0] {
			return exitCode(env, program, c.run(ctx, env, program, args[1:]))
		}
		names = append(names, c.Name)
	}
	return exitCode(env, program, Usagef("there is no command %q%s; see %s help", args[0], suggest.Hint(args[0], names), program))
}

func usage(w io.Writer, program string, commands []Command) {
	fmt.Fprintf(w, "usage: %s COMMAND [ARGUMENTS] [FLAGS]\n\n", program)
	for _, c := range commands {
		fmt.Fprintf(w, "  %-26s %s\n", c.Name+" "+c.Args, c.Summary)
	}
	fmt.Fprintf(w, "\n%s help COMMAND lists a command's flags.\n", program)
}

func (c Command) run(ctx context.Context, env Env, program string, args []string) error {
	fs := flag.NewFlagSet(c.Name, flag.ContinueOnError)
	fs.SetOutput(io.Discard)
	action := c.Setup(fs)
	positional, err := parse(fs, args)
	if errors.Is(err, flag.ErrHelp) {
		fmt.Fprintf(env.Stdout, "usage: %s %s %s [FLAGS]\n\n%s\n\n", program, c.Name, c.Args, c.Summary)
		fs.SetOutput(env.Stdout)
		fs.PrintDefaults()
		return nil
	}
	if err != nil {
		var names []string
		fs.VisitAll(func(f *flag.Flag) { names = append(names, f.Name) })
		hint := ""
		if name, ok := strings.CutPrefix(err.Error(), "flag provided but not defined: -"); ok {
			hint = suggest.Hint(name, names)
		} else if strings.HasSuffix(err.Error(), "-deadline: parse error") {
			hint = " (it needs a unit, as in 10s)"
		}
		return Usagef("%v%s; see %s help %s", err, hint, program, c.Name)
	}
	return action(ctx, env, positional)
}

// parse lets flags come after positional arguments too, up to a "--".
func parse(fs *flag.FlagSet, args []string) (positional []string, err error) {
	for {
		if err := fs.Parse(args); err != nil {
			return nil, err
		}
		rest := fs.Args()
		if used := len(args) - len(rest); len(rest) == 0 || used > 0 && args[used-1] == "--" {
			return append(positional, rest...), nil
		}
		positional, args = append(positional, rest[0]), rest[1:]
	}
}

type badInput struct{ error }

func (e badInput) Unwrap() error { return e.error }

// BadInput marks an error as the input's or the user's, for exit code 2. It
// leaves nil as it is.
func BadInput(err error) error {
	if err == nil {
		return nil
	}
	return badInput{err}
}

// Usagef returns an error with exit code 2.
func Usagef(format string, args ...any) error { return badInput{fmt.Errorf(format, args...)} }

func exitCode(env Env, program string, err error) int {
	if err == nil {
		return 0
	}
	for i, line := range strings.Split(err.Error(), "\n") {
		if i == 0 {
			line = program + ": " + line
		}
		fmt.Fprintln(env.Stderr, human.Plain(line))
	}
	is := func(targets ...error) bool {
		return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
	}
	switch {
	case errors.As(err, new(badInput)),
		is(coplan.ErrInvalidMemo, coplan.ErrInvalidOptions, coplan.ErrTooLarge, coplan.ErrIllegalPlan):
		return ExitBadInput
	case is(coplan.ErrInfeasible):
		return ExitInfeasible
	case is(coplan.ErrNoPlan):
		return ExitNoPlan
	}
	return ExitFailure
}
