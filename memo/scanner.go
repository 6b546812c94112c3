package memo

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/coplan/coplan/internal/suggest"
)

// scanner reads JSON strictly. encoding/json would take a key twice, or in any
// case, and could not say where an unknown one stands.
//
// The first failure sticks, and ends every loop.
type scanner struct {
	data  []byte
	pos   int
	err   *InvalidError
	words map[string]string
}

func (s *scanner) failAt(pos int, err error) {
	if s.err == nil {
		s.err = invalid("", err)
		s.err.Line, s.err.Column = lineAndColumn(s.data, pos)
	}
	s.pos = len(s.data)
}

func lineAndColumn(data []byte, pos int) (line, column int) {
	before := data[:pos]
	return 1 + bytes.Count(before, []byte("\n")), 1 + utf8.RuneCount(before[bytes.LastIndexAny(before, "\r\n")+1:])
}

// peek skips white space and returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.pos < len(s.data); s.pos++ {
		if c := s.data[s.pos]; c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (s *scanner) take(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.pos++
	return true
}

func (s *scanner) unexpected(want string) {
	s.peek()
	rest := s.data[s.pos:]
	starts := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(p string) bool { return bytes.HasPrefix(rest, []byte(p)) })
	}
	r, _ := utf8.DecodeRune(rest)
	found := strconv.QuoteRune(r)
	switch {
	case len(rest) == 0:
		found = "the end of the file"
	case starts("//", "/*", "#"):
		found = "a comment, which JSON does not have"
	case starts("null"):
		found = "null; leave the key out instead"
	case starts("NaN", "Infinity", "-Infinity"):
		found = "a number that is not finite"
	case starts(`"`):
		found = "a string"
	case starts("true", "false"):
		found = "a boolean"
	case starts("\x00"):
		found = "a NUL byte; save the file as UTF-8"
	}
	s.failAt(s.pos, fmt.Errorf("expected %s, found %s", want, found))
}

// sequence reads the comma-separated elements between two brackets.
func (s *scanner) sequence(open, end byte, what string, element func()) {
	if !s.take(open) {
		s.unexpected(what)
		return
	}
	for first := true; s.err == nil && !s.take(end); first = false {
		if comma := s.pos; !first && !s.take(',') {
			s.unexpected(fmt.Sprintf("',' or '%c'", end))
			return
		} else if !first && s.peek() == end {
			s.failAt(comma, fmt.Errorf("JSON allows no comma before '%c'", end))
			return
		}
		element()
	}
}

// shape lists an object's keys, the required ones first.
type shape struct {
	required int
	keys     []string
}

// object calls value for each key, positioned at its value.
func (s *scanner) object(sh shape, value func(key string)) {
	s.peek()
	start, seen := s.pos, uint(0)
	s.sequence('{', '}', "an object", func() {
		s.peek()
		at, name := s.pos, s.key()
		i := slices.IndexFunc(sh.keys, func(k string) bool { return k == string(name) })
		switch {
		case s.err != nil:
		case i < 0:
			s.failAt(at, fmt.Errorf("unknown key %.80q%s", name, suggest.Hint(string(name), sh.keys)))
		case seen&(1<<i) != 0:
			s.failAt(at, fmt.Errorf("key %q is given twice", name))
		default:
			seen |= 1 << i
			value(sh.keys[i])
			s.err = s.err.under(sh.keys[i])
		}
	})
	for i, key := range sh.keys[:sh.required] {
		if seen&(1<<i) == 0 && s.err == nil {
			s.failAt(start, fmt.Errorf("key %q is missing", key))
		}
	}
}

func (s *scanner) key() []byte {
	name := s.text("a key in double quotes")
	if !s.take(':') {
		s.unexpected("':'")
	}
	return name
}

// list reads an array. The result is never nil, since an empty list can mean
// something other than a missing one.
func list[T any](s *scanner, element func() T) []T {
	out := []T{}
	s.sequence('[', ']', "a list", func() {
		if out = append(out, element()); s.err != nil {
			s.err = s.err.under(item("", len(out)-1))
		}
	})
	return out
}

func (s *scanner) text(what string) []byte {
	if !s.take('"') {
		s.unexpected(what)
		return nil
	}
	start, escaped := s.pos, false
	for ; s.pos < len(s.data) && s.data[s.pos] != '"' && s.data[s.pos] >= ' '; s.pos++ {
		if s.data[s.pos] == '\\' {
			s.pos, escaped = s.pos+1, true
		}
	}
	if s.pos >= len(s.data) || s.data[s.pos] != '"' {
		s.failAt(start-1, errors.New("the string is not closed, or holds a control character"))
		return nil
	}
	raw := s.data[start:s.pos]
	s.pos++
	if !utf8.Valid(raw) {
		s.failAt(start-1, errors.New("the string is not UTF-8; save the file as UTF-8"))
	} else if escaped {
		var plain string
		if err := json.Unmarshal(s.data[start-1:s.pos], &plain); err != nil {
			s.failAt(start-1, err)
		}
		return []byte(plain)
	}
	return raw
}

func (s *scanner) string() string { return string(s.text("a string")) }

// word reads a string that is likely to recur, such as a reference to an id.
func (s *scanner) word() string {
	raw := s.text("a string")
	w, ok := s.words[string(raw)]
	if !ok {
		w = string(raw)
		s.words[w] = w
	}
	return w
}

func (s *scanner) boolean() bool {
	s.peek()
	for _, literal := range []string{"true", "false"} {
		if bytes.HasPrefix(s.data[s.pos:], []byte(literal)) {
			s.pos += len(literal)
			return literal == "true"
		}
	}
	s.unexpected("true or false")
	return false
}

func (s *scanner) number() float64 {
	s.peek()
	end := s.pos
	for ; end < len(s.data); end++ {
		if c := s.data[end]; (c < '0' || c > '9') && c != '.' && c != '-' && c != '+' && c|' ' != 'e' {
			break
		}
	}
	raw := s.data[s.pos:end]
	if !json.Valid(raw) {
		s.unexpected("a number")
		return 0
	}
	x, err := strconv.ParseFloat(string(raw), 64)
	if err != nil {
		s.failAt(s.pos, fmt.Errorf("the number %.40s is not finite", raw))
		return 0
	}
	s.pos = end
	return x
}

// positive reads a number whose zero would be taken for a missing key.
func (s *scanner) positive() float64 {
	s.peek()
	at, x := s.pos, s.number()
	if x <= 0 {
		s.failAt(at, fmt.Errorf("must be positive, not %g", x))
	}
	return x
}

func (s *scanner) whole(read func() float64) int64 {
	s.peek()
	at, x := s.pos, read()
	if x != math.Trunc(x) || math.Abs(x) > maxMS {
		s.failAt(at, fmt.Errorf("must be a whole number up to %d, not %g", int64(maxMS), x))
	}
	return int64(x)
}

func (s *scanner) integer() int64 { return s.whole(s.number) }

// raw reads any JSON value, untouched.
func (s *scanner) raw() json.RawMessage {
	s.peek()
	var value json.RawMessage
	decoder := json.NewDecoder(bytes.NewReader(s.data[s.pos:]))
	if err := decoder.Decode(&value); err != nil {
		s.failAt(s.pos, fmt.Errorf("broken JSON in this value: %w", err))
		return nil
	}
	s.pos += int(decoder.InputOffset())
	return value
}
