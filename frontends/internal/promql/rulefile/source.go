package rulefile

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// source finds where YAML nodes start and end, which the decoder only half says.
type source struct {
	text string
	// starts holds the offset of each line, then the length of the text.
	starts []int
}

func newSource(text string) source {
	starts := []int{0}
	for i, r := range text {
		lone := r == '\r' && !strings.HasPrefix(text[i:], "\r\n")
		if r == '\n' || lone || r == '\u0085' || r == '\u2028' || r == '\u2029' {
			starts = append(starts, i+utf8.RuneLen(r))
		}
	}
	if starts[len(starts)-1] != len(text) {
		starts = append(starts, len(text))
	}
	return source{text, starts}
}

func (s source) lines() int         { return len(s.starts) - 1 }
func (s source) line(i int) string  { return s.text[s.starts[i]:s.starts[i+1]] }
func (s source) blank(i int) bool   { return strings.TrimSpace(s.line(i)) == "" }
func (s source) comment(i int) bool { return strings.HasPrefix(strings.TrimSpace(s.line(i)), "#") }
func (s source) indentOf(i int) int { return len(s.line(i)) - len(strings.TrimLeft(s.line(i), " ")) }

// offset is where a node starts. The decoder counts columns in characters.
func (s source) offset(n *yaml.Node) int {
	at := s.starts[n.Line-1]
	for range n.Column - 1 {
		_, size := utf8.DecodeRuneInString(s.text[at:])
		at += size
	}
	return at
}

// item finds the lines of a block sequence's item: from the comments directly
// above its dash to its last line. indent is the dash's.
func (s source) item(n *yaml.Node) (first, end, indent int) {
	dash := n.Line - 1
	for dash > 0 && !strings.HasPrefix(strings.TrimSpace(s.line(dash)), "-") {
		dash--
	}
	indent = s.indentOf(dash)
	first = dash
	for first > 0 && s.comment(first-1) && s.indentOf(first-1) <= indent {
		first--
	}
	end = dash + 1
	for i := end; i < s.lines(); i++ {
		switch {
		case s.blank(i):
		case s.indentOf(i) > indent:
			end = i + 1
		case !s.comment(i):
			return first, end, indent
		}
	}
	return first, end, indent
}

var indentIndicator = regexp.MustCompile(`^[|>][+-]?([1-9])`)

// block finds the lines of a literal or folded scalar's text, without the blank
// ones that trail it, and their indentation.
func (s source) block(key, value *yaml.Node) (first, end, indent int) {
	first, end, indent = value.Line, value.Line, -1
	if m := indentIndicator.FindStringSubmatch(s.text[s.offset(value):]); m != nil {
		indent = key.Column - 1 + int(m[1][0]-'0')
	}
	for i := first; i < s.lines(); i++ {
		if s.blank(i) {
			continue
		}
		if indent < 0 {
			indent = max(s.indentOf(i), key.Column)
		}
		if s.indentOf(i) < indent {
			break
		}
		end = i + 1
	}
	return first, end, indent
}

// scalarEnd is the offset after a plain or quoted scalar.
func (s source) scalarEnd(n *yaml.Node) int {
	at := s.offset(n)
	if n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) == 0 {
		for word := range strings.FieldsSeq(n.Value) {
			at += max(strings.Index(s.text[at:], word), 0) + len(word)
		}
		return min(at, len(s.text))
	}
	quote := s.text[at]
	for at++; at < len(s.text); at++ {
		switch {
		case quote == '"' && s.text[at] == '\\', quote == '\'' && strings.HasPrefix(s.text[at:], "''"):
			at++
		case s.text[at] == quote:
			return at + 1
		}
	}
	return len(s.text)
}
