// Package installed finds a solver's program and asks it for its version.
package installed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"time"

	"github.com/coplan/coplan/lp"
)

// answerTime is how long a program may take over a question that needs no solving.
const answerTime = 20 * time.Second

// Program is a solver's program, which is looked for once.
type Program struct {
	// Name is looked for on PATH, unless the variable Env holds a path.
	Name, Env string
	// Title and Advice are for the error: the solver's name, and how to install it.
	Title, Advice string
	// Greeting finds the version in what the program prints when it is given Arg.
	Greeting *regexp.Regexp
	Arg      string
	// Path is set by Version.
	Path string

	once    sync.Once
	version string
	err     error
}

// Version finds the program. The error wraps [lp.ErrUnavailable].
func (p *Program) Version() (string, error) {
	p.once.Do(func() {
		if err := p.find(); err != nil {
			p.err = fmt.Errorf("%w: %s: %w; %s, and put %s on PATH or its path in %s", lp.ErrUnavailable, p.Title, err, p.Advice, p.Name, p.Env)
		}
	})
	return p.version, p.err
}

func (p *Program) find() (err error) {
	if p.Path, err = exec.LookPath(cmp.Or(os.Getenv(p.Env), p.Name)); err != nil {
		return err
	}
	if p.Path, err = filepath.Abs(p.Path); err != nil {
		return err
	}
	out, err := p.Ask(p.Arg)
	match := p.Greeting.FindSubmatch(out)
	if match == nil {
		return fmt.Errorf("%s: %w", p.Path, cmp.Or(err, errors.New("it does not answer as "+p.Title)))
	}
	p.version = string(match[1])
	return nil
}

// Ask returns what the program prints for arguments that solve nothing. It takes no
// context, since even a solve that is out of time owes the truth about its options.
func (p *Program) Ask(args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), answerTime)
	defer cancel()
	cmd := exec.CommandContext(ctx, p.Path, args...)
	cmd.WaitDelay = time.Second
	return cmd.Output()
}
