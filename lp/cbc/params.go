package cbc

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/coplan/coplan/lp"
)

var (
	paramName = regexp.MustCompile(`^[A-Za-z]\w*$`)
	// takesValue matches how CBC describes an option, as against an action such as "export".
	takesValue = regexp.MustCompile(`Range of values is|Possible options for`)
	// changeTheProblem are the options under which CBC answers for another model.
	changeTheProblem = strings.Fields("direction cutoff increment objectivescale reallyobjectivescale rhsscale tightenfactor fixondj")
	// refusal matches CBC's complaints about a value, after which it goes on regardless.
	refusal = regexp.MustCompile(
		`(?m)^.*(?:No match for|is illegal for|valid range is|Possible options for|ossible completions).*$`)
)

// checkParams asks CBC about each option, since in a solve it would only warn.
func (s *Solver) checkParams(params map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(params)) {
		value := params[name]
		_, notNumber := strconv.ParseFloat(value, 64)
		if !paramName.MatchString(name) || notNumber != nil && !paramName.MatchString(value) {
			return fmt.Errorf("%w %q: it must be a word, and its value %q a word or a number", lp.ErrBadParam, name, value)
		}
		// CBC takes any case, and the start of a name.
		if slices.ContainsFunc(changeTheProblem, func(full string) bool { return strings.HasPrefix(full, strings.ToLower(name)) }) {
			return fmt.Errorf("%w %q: it would change the problem", lp.ErrBadParam, name)
		}
		help, err := s.cbc.Ask("-"+name+"??", "-quit")
		if err != nil {
			return err
		}
		if !takesValue.Match(help) {
			return fmt.Errorf("%w %q: CBC has no such option", lp.ErrBadParam, name)
		}
		answer, err := s.cbc.Ask("-"+name, value, "-quit")
		if err != nil {
			return err
		}
		if line := refusal.Find(answer); line != nil {
			return fmt.Errorf("%w %q: CBC refuses the value %q: %s", lp.ErrBadParam, name, value, bytes.Trim(line, "<>; \r"))
		}
	}
	return nil
}
