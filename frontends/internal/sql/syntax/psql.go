package syntax

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// Command is a line that psql runs itself, such as \set.
type Command struct {
	// Name has its backslash, and Text is the whole line.
	Name, Text string
	Offset     int32
}

// commandNames neither run SQL nor choose which runs.
var commandNames = strings.Fields(`\restrict \unrestrict \connect \c \encoding \set \unset
	\pset \timing \x \a \t \f \o \out \echo \qecho \warn`)

var commandLine = regexp.MustCompile(`(?m)^[ \t]*((\\\S*)[^\n]*)`)

// maxFalseCommands bounds how often a string is scanned again for a line of it that starts with a backslash.
const maxFalseCommands = 1000

// takeCommands moves the commands out of the text, and leaves spaces.
func (f *File) takeCommands() error {
	text := []byte(f.Text)
	from, misses := 0, 0
	for _, at := range commandLine.FindAllStringSubmatchIndex(f.Text, -1) {
		start, end := at[2], at[3]
		c := Command{f.Text[start:at[5]], strings.TrimSpace(f.Text[start:end]), int32(start)}
		if _, err := scan(f.Text[from:start]); err != nil { // The line is within a string or a comment.
			misses++
			if misses > maxFalseCommands {
				break
			}
			continue
		}
		if c.Name == `\.` {
			return f.Errorf(c.Offset, "the rows of a COPY end here; pg_dump --schema-only leaves them out")
		}
		// A further backslash outside quotes would start another command.
		if !slices.Contains(commandNames, c.Name) || strings.Contains(singleQuoted.ReplaceAllString(c.Text[1:], ""), `\`) {
			return f.Errorf(c.Offset, "the psql command %.60s cannot be planned", c.Text)
		}
		f.Commands = append(f.Commands, c)
		copy(text[start:end], strings.Repeat(" ", end-start))
		from = end
	}
	f.Text = string(text)
	return nil
}

var (
	singleQuoted = regexp.MustCompile(`'(?:[^'\\]|\\.|'')*'`)
	plainSet     = regexp.MustCompile("^\\\\set\\s+(\\w+)(?:\\s+(?:'((?:[^'\\\\]|'')*)'|([^\\s'\"`:][^\\s'\"`]*)))?$")
)

// Apply does to values what a \set or \unset would. If it is more than a word or a
// quoted text that is set, the variable has no known value, unless given has one.
func (c Command) Apply(values, given map[string]string) {
	words := strings.Fields(c.Text)
	if !c.SetsVariable() || len(words) < 2 {
		return
	}
	name := words[1]
	delete(values, name)
	if m := plainSet.FindStringSubmatch(c.Text); m != nil {
		values[name] = strings.ReplaceAll(m[2], "''", "'") + m[3]
	} else if value, ok := given[name]; ok && c.Name == `\set` {
		values[name] = value
	}
}

// SetsVariable reports whether the command changes a variable.
func (c Command) SetsVariable() bool { return c.Name == `\set` || c.Name == `\unset` }

// Variable is a place where psql puts in a value.
type Variable struct {
	// Text is :'name', :"name" or :name.
	Text  string
	Start int32
}

// Name is that of the variable.
func (v Variable) Name() string { return strings.Trim(v.Text, `:'"`) }

// Literal reports whether the value becomes a string, rather than a name or any SQL.
func (v Variable) Literal() bool { return v.Text[1] == '\'' }

var variableName = regexp.MustCompile(`^(?:'[\pL_][\pL\w]*'|"[\pL_][\pL\w]*"|[\pL_][\pL\w]*)$`)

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
		case brackets == 0 || next.Kind == pg.Token_SCONST: // a[1:n] is a slice.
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
	for _, v := range s.Variables {
		if !v.Literal() {
			return v.Text
		}
	}
	return ""
}

// VariableAt returns the variable that the string at a location stands for, or "".
func (s *Statement) VariableAt(location int32) string {
	for _, v := range s.Variables {
		if v.Start+1 == location {
			return v.Text
		}
	}
	return ""
}

// Interpolate fills in the variables of one statement, as psql would.
func Interpolate(sql string, values map[string]string) (string, error) {
	f, err := Split("", sql)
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
