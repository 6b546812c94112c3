package syntax

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/coplan/coplan/frontends/internal/sql/lists"
)

// Setting is one "key value" of a comment like "-- coplan: every 5m; latency 2s".
type Setting struct {
	Key, Value string
	Offset     int32
}

var (
	settingLine = regexp.MustCompile(`(?im)^[-/*\s]*coplan\s*:(.*)$`)
	settingPair = regexp.MustCompile(`^([^\s=:(]+)[\s=:]*(.*)$`)
	plainName   = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)
)

func (f *File) settings(start, end int32) []Setting {
	var found []Setting
	comment := strings.TrimSuffix(f.Text[start:end], "*/")
	for _, at := range settingLine.FindAllStringSubmatchIndex(comment, -1) {
		for part := range strings.SplitSeq(comment[at[2]:at[3]], ";") {
			if m := settingPair.FindStringSubmatch(strings.TrimSpace(part)); m != nil {
				key := strings.ReplaceAll(strings.ToLower(m[1]), "_", "-")
				found = append(found, Setting{key, m[2], start + int32(at[2])})
			}
		}
	}
	return found
}

var quoted sync.Map // name → its spelling

// Ident spells a name on one line, in quotes if it needs them.
func Ident(name string) string {
	if known, ok := quoted.Load(name); ok {
		return known.(string)
	}
	spelling := `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
	if strings.ContainsFunc(name, unicode.IsControl) {
		spelling = "U&" + escaped(strings.ReplaceAll(spelling, `\`, `\\`), control, `\%04x`)
	} else if plainName.MatchString(name) {
		tokens, err := scan(name)
		if err == nil && len(tokens) == 1 && tokens[0].KeywordKind <= pg.KeywordKind_UNRESERVED_KEYWORD {
			spelling = name
		}
	}
	quoted.Store(name, spelling)
	return spelling
}

// Qualified spells a dotted name, leaving out empty parts.
func Qualified(parts ...string) string {
	return strings.Join(lists.Map(lists.Keep(parts, func(p string) bool { return p != "" }), Ident), ".")
}

// Literal spells a string on one line, whatever standard_conforming_strings is.
func Literal(s string) string {
	s = strings.ReplaceAll(s, "'", "''")
	if !strings.ContainsFunc(s, func(r rune) bool { return r == '\\' || unicode.IsControl(r) }) {
		return "'" + s + "'"
	}
	return "E'" + escaped(strings.ReplaceAll(s, `\`, `\\`), control, `\u%04x`) + "'"
}

// escaped writes some characters of s in a format.
func escaped(s string, some *regexp.Regexp, format string) string {
	return some.ReplaceAllStringFunc(s, func(r string) string { return fmt.Sprintf(format, []rune(r)[0]) })
}

var (
	quotedText = regexp.MustCompile(`(?:E|U&)?(?:'(?:[^']|'')*'|"(?:[^"]|"")*")`)
	notASCII   = regexp.MustCompile(`[^[:ascii:]]`)
	control    = regexp.MustCompile(`\p{Cc}`)
)

// IsASCII reports whether text means the same in every client encoding.
func IsASCII(text string) bool { return !notASCII.MatchString(text) }

// ToASCII escapes all other characters in SQL whose strings and names are those of [Literal] and [Ident].
func ToASCII(sql string) string {
	return quotedText.ReplaceAllStringFunc(sql, func(word string) string {
		format := `\U%08x`
		switch {
		case IsASCII(word):
		case word[0] == '\'':
			word = "E" + word
		case word[0] == '"':
			word = "U&" + strings.ReplaceAll(word, `\`, `\\`)
		}
		if word[0] == 'U' {
			format = `\+%06x`
		}
		return escaped(word, notASCII, format)
	})
}

// OneLine makes text safe for a "--" comment or a terminal.
func OneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

// Strings returns the values of a list of string nodes.
func Strings(nodes []*pg.Node) []string {
	return lists.Map(nodes, func(n *pg.Node) string { return n.GetString_().GetSval() })
}

// Last returns the last part of a dotted name.
func Last(nodes []*pg.Node) string {
	if len(nodes) == 0 {
		return ""
	}
	return nodes[len(nodes)-1].GetString_().GetSval()
}

var serialTypes = map[string]string{
	"smallserial": "int2", "serial2": "int2", "serial": "int4", "serial4": "int4", "bigserial": "int8", "serial8": "int8",
}

// TypeOf returns a type's internal name without modifiers, such as "int4" or "text[]".
func TypeOf(t *pg.TypeName) string {
	names := Strings(t.GetNames())
	if len(names) > 1 && names[0] == "pg_catalog" {
		names = names[1:]
	}
	name := strings.Join(names, ".")
	name = cmp.Or(serialTypes[name], name)
	if len(t.GetArrayBounds()) > 0 {
		name += "[]"
	}
	return name
}

// Direction is how a sort key runs.
type Direction struct{ Desc, NullsFirst bool }

// DirectionOf reads a sort direction, and where it puts NULLs.
func DirectionOf(dir pg.SortByDir, nulls pg.SortByNulls) Direction {
	desc := dir == pg.SortByDir_SORTBY_DESC
	return Direction{desc, nulls == pg.SortByNulls_SORTBY_NULLS_FIRST || desc && nulls != pg.SortByNulls_SORTBY_NULLS_LAST}
}

var directionWords = map[Direction]string{
	{Desc: true, NullsFirst: true}: " DESC", {Desc: true}: " DESC NULLS LAST", {NullsFirst: true}: " NULLS FIRST",
}

// SQL spells the direction, with a leading space unless it is the default.
func (d Direction) SQL() string { return directionWords[d] }
