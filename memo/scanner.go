package memo

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/coplan/coplan/internal/jsonfile"
	"github.com/coplan/coplan/internal/suggest"
)

// scanner reads JSON strictly. encoding/json would take a key twice, or in any
// case, and could not say where an unknown one stands. Its successor
// is as strict, but takes 1.4 times as long on a large memo, and needs a newer Go.
//
// The first failure sticks, and ends every loop.
type scanner struct {
	data []byte
	pos  int
	err  *InvalidError
	// recent holds strings by their hash; see intern.
	recent []string
}

func (s *scanner) failAt(pos int, err error) {
	if s.err == nil {
		s.err = invalid("", err)
		s.err.Line, s.err.Column = jsonfile.Place(s.data, pos)
	}
	s.pos = len(s.data)
}

// peek skips white space and returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.pos < len(s.data); s.pos++ {
		c := s.data[s.pos]
		if c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

// start skips white space, and returns where the next value starts.
func (s *scanner) start() int {
	s.peek()
	return s.pos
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

// more reports whether another element follows the n that were read between two
// brackets. It takes the bracket or comma that comes next.
func (s *scanner) more(open, end byte, n int) bool {
	if n == 0 {
		if s.take(open) {
			return !s.take(end)
		}
		s.unexpected(map[byte]string{'{': "an object", '[': "a list"}[open])
		return false
	}
	comma := s.start()
	switch {
	case s.take(','):
		if s.peek() == end {
			s.failAt(comma, fmt.Errorf("JSON allows no comma before '%c'", end))
		}
		return s.err == nil
	case !s.take(end):
		s.unexpected(fmt.Sprintf("',' or '%c'", end))
	}
	return false
}

// object calls value with the position in sh of each key, to read its value. It
// returns a bit for each key that was given.
func (s *scanner) object(sh *shape, value func(i int)) (given uint) {
	start := s.start()
	for n := 0; s.more('{', '}', n); n++ {
		at := s.start()
		name := s.key()
		i := slices.IndexFunc(sh.keys, func(key string) bool { return key == string(name) })
		switch {
		case s.err != nil:
		case i < 0:
			s.failAt(at, fmt.Errorf("unknown key %.80q%s", name, suggest.Hint(string(name), sh.keys)))
		case given&(1<<i) != 0:
			s.failAt(at, fmt.Errorf("key %q is given twice", name))
		default:
			given |= 1 << i
			value(i)
			s.err = s.err.under(sh.keys[i])
		}
	}
	missing := sh.required &^ given
	if missing != 0 {
		s.failAt(start, fmt.Errorf("key %q is missing", sh.keys[bits.TrailingZeros(missing)]))
	}
	return given
}

func (s *scanner) key() []byte {
	name := s.text("a key in double quotes")
	if !s.take(':') {
		s.unexpected("':'")
	}
	return name
}

// plain marks the bytes that need no care in a string.
var plain = func() (is [256]bool) {
	for c := ' '; c < utf8.RuneSelf; c++ {
		is[c] = c != '"' && c != '\\'
	}
	return is
}()

// text reads a string. The result may be part of the data.
func (s *scanner) text(what string) []byte {
	if !s.take('"') {
		s.unexpected(what)
		return nil
	}
	rest := s.data[s.pos:]
	n := 0
	for n < len(rest) && plain[rest[n]] {
		n++
	}
	if n == len(rest) || rest[n] != '"' {
		return s.unusualText()
	}
	s.pos += n + 1
	return rest[:n]
}

// unusualText reads the rest of a string that is not plain ASCII.
func (s *scanner) unusualText() []byte {
	quote := s.pos - 1
	for ; s.pos < len(s.data) && s.data[s.pos] != '"' && s.data[s.pos] >= ' '; s.pos++ {
		if s.data[s.pos] == '\\' {
			s.pos++
		}
	}
	if s.pos >= len(s.data) || s.data[s.pos] != '"' {
		s.failAt(quote, errors.New("the string is not closed, or holds a control character"))
		return nil
	}
	s.pos++
	quoted := s.data[quote:s.pos]
	if !utf8.Valid(quoted) {
		s.failAt(quote, errors.New("the string is not UTF-8; save the file as UTF-8"))
		return nil
	}
	var text string
	if err := json.Unmarshal(quoted, &text); err != nil {
		s.failAt(quote, err)
	}
	return []byte(text)
}

func (s *scanner) string() string { return s.intern(s.text("a string")) }

// recentStrings is how many strings intern remembers: few enough to stay in the
// processor's cache, and enough because references to an id come close together.
const recentStrings = 1 << 12

var hashSeed = maphash.MakeSeed()

// intern copies text, unless it copied the same text lately.
func (s *scanner) intern(text []byte) string {
	slot := &s.recent[maphash.Bytes(hashSeed, text)%recentStrings]
	if *slot != string(text) {
		*slot = string(text)
	}
	return *slot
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

// exactDigits is the length of the longest integers that a float64 always holds.
const exactDigits = 15

func (s *scanner) number() float64 {
	end := s.start()
	integer := 0.0
	for ; end < len(s.data) && s.data[end] >= '0' && s.data[end] <= '9'; end++ {
		integer = 10*integer + float64(s.data[end]-'0')
	}
	digits := end - s.pos
	for end < len(s.data) && strings.IndexByte("0123456789.eE+-", s.data[end]) >= 0 {
		end++
	}
	// Most numbers are plain integers, which need no second look.
	if digits == end-s.pos && (digits == 1 || digits > 1 && digits <= exactDigits && s.data[s.pos] != '0') {
		s.pos = end
		return integer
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
	at := s.start()
	x := s.number()
	if x <= 0 {
		s.failAt(at, fmt.Errorf("must be positive, not %g", x))
	}
	return x
}

func (s *scanner) whole(read func() float64) int64 {
	at := s.start()
	x := read()
	if x != math.Trunc(x) || math.Abs(x) > maxMS {
		s.failAt(at, fmt.Errorf("must be a whole number up to %d, not %g", int64(maxMS), x))
	}
	return int64(x)
}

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
