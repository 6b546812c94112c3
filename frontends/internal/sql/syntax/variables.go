package syntax

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/coplan/coplan/frontends/internal/sql/lists"
)

var plainSet = regexp.MustCompile("^\\\\set\\s+(\\w+)(?:\\s+(?:'((?:[^'\\\\]|'')*)'|([^\\s'\"`:][^\\s'\"`]*)))?$")

// Apply does to values what a \set or \unset would. If it is more than a word or a
// quoted text that is set, the variable has no known value, unless given has one.
func (c Command) Apply(values, given map[string]string) {
	name := c.Sets()
	if name == "" {
		return
	}
	delete(values, name)
	if m := plainSet.FindStringSubmatch(c.Text); m != nil {
		values[name] = strings.ReplaceAll(m[2], "''", "'") + m[3]
	} else if value, ok := given[name]; ok && c.Name == `\set` {
		values[name] = value
	}
}

// Sets returns the variable that a \set or \unset changes, or "".
func (c Command) Sets() string {
	if words := strings.Fields(c.Text); len(words) > 1 && c.Is(`\set \unset`) {
		return words[1]
	}
	return ""
}

// Variable is a place where psql puts in a value.
type Variable struct {
	// Text is :'name', :"name", :name, or the start of :{?name}.
	Text  string
	Start int32
}

// Name is that of the variable.
func (v Variable) Name() string { return strings.Trim(v.Text, `:'"`) }

// Literal reports whether the value becomes a string, rather than a name or any SQL.
func (v Variable) Literal() bool { return v.Text[1] == '\'' }

var (
	variableName = regexp.MustCompile(`^(?:'[\pL_][\pL\w]*'|"[\pL_][\pL\w]*"|[\pL_][\pL\w]*|\{)$`)
	// endsOperand tells the slice a[1:n] from the variables of a[:n] and ARRAY[1, :n].
	endsOperand = regexp.MustCompile(`[\w)\]"[:^ascii:]]`)
)

func (s *Statement) findVariables() {
	brackets := 0
	for i, t := range s.Tokens[:len(s.Tokens)-1] {
		next := s.Tokens[i+1]
		switch {
		case t.Kind == openBracket:
			brackets++
		case t.Kind == closeBracket:
			brackets--
		case t.Kind != colon || next.Start != t.end() || !variableName.MatchString(next.Text):
		case brackets == 0 || next.Kind == pg.Token_SCONST || !endsOperand.MatchString(s.Text[t.Start-1:t.Start]):
			s.Variables = append(s.Variables, Variable{":" + next.Text, t.Start})
		}
	}
}

// masked is the text with a string or a name for each variable, all in their places.
func (s *Statement) masked() string {
	text := []byte(s.Text)
	for _, v := range s.Variables {
		text[v.Start] = ' '
		if v.Text[1:] == v.Name() {
			text[v.Start] = '_'
		}
	}
	return string(text)
}

// Spliced returns a variable that may put any SQL into the statement, or "".
func (s *Statement) Spliced() string {
	return lists.Find(s.Variables, func(v Variable) bool { return !v.Literal() }).Text
}

// VariableAt returns the variable that the string at a location stands for, or "".
func (s *Statement) VariableAt(location int32) string {
	return lists.Find(s.Variables, func(v Variable) bool { return v.Start+1 == location }).Text
}

// Interpolate fills in the variables of one statement, as psql would.
func Interpolate(sql string, values map[string]string) (string, error) {
	f, err := Parse("", sql)
	if err != nil || len(f.Statements) != 1 {
		return sql, err
	}
	s := f.Statements[0]
	text := s.Text
	for _, v := range slices.Backward(s.Variables) {
		value, ok := values[v.Name()]
		switch {
		case !ok:
			return "", fmt.Errorf("the variable %s has no value; give it one with --set %[1]s=VALUE", v.Name())
		case v.Literal():
			value = " " + Literal(value)
		case v.Text[1] == '"':
			value = Ident(value)
		}
		text = text[:v.Start] + value + text[int(v.Start)+len(v.Text):]
	}
	return text, nil
}
