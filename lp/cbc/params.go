package cbc

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/coplan/coplan/lp"
)

var (
	paramName = regexp.MustCompile(`^[A-Za-z]\w*$`)
	// takesValue matches how CBC describes an option, as against an action such as "export".
	takesValue = regexp.MustCompile(`Range of values is|Possible options for`)
	// refusal matches CBC's complaints about a value, after which it goes on regardless.
	refusal = regexp.MustCompile(
		`(?m)^.*(?:No match for|is illegal for|valid range is|Possible options for|ossible completions).*$`)
)

// paramArguments are the user's own options, in a fixed order.
func paramArguments(params map[string]string) []string {
	var args []string
	for _, name := range slices.Sorted(maps.Keys(params)) {
		args = append(args, "-"+name, params[name])
	}
	return args
}

// checkParams asks CBC about each option, since in a solve it would only warn.
func checkParams(ctx context.Context, program string, params map[string]string) error {
	// A solve whose time is short still owes its caller the truth about its options.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), answerTime)
	defer cancel()
	ask := func(args ...string) ([]byte, error) {
		cmd := exec.CommandContext(ctx, program, append(args, "-quit")...)
		cmd.WaitDelay = time.Second
		return cmd.Output()
	}
	for _, name := range slices.Sorted(maps.Keys(params)) {
		value := params[name]
		_, notNumber := strconv.ParseFloat(value, 64)
		if !paramName.MatchString(name) || notNumber != nil && !paramName.MatchString(value) {
			return fmt.Errorf("%w %q: it must be a word, and its value %q a word or a number", lp.ErrBadParam, name, value)
		}
		help, err := ask("-" + name + "??")
		if err != nil {
			return err
		}
		if !takesValue.Match(help) {
			return fmt.Errorf("%w %q: CBC has no such option", lp.ErrBadParam, name)
		}
		answer, err := ask("-"+name, value)
		if err != nil {
			return err
		}
		if line := refusal.Find(answer); line != nil {
			return fmt.Errorf("%w %q: CBC refuses the value %q: %s", lp.ErrBadParam, name, value, bytes.Trim(line, "<>; \r"))
		}
	}
	return nil
}
