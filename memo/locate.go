package memo

import (
	"regexp"
	"strconv"
)

// pathStep matches a quoted name, a key or a position.
var pathStep = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\w+`)

// locate returns the offset of the value at path in well-formed data, or of
// the nearest value around it if the key is left out.
func locate(data []byte, path string) int {
	s := scanner{data: data}
	for _, step := range pathStep.FindAllString(path, -1) {
		if name, err := strconv.Unquote(step); err == nil {
			step = name
		}
		around := s.start()
		if !s.descend(step) {
			return around
		}
	}
	return s.start()
}

// descend moves from an object or a list to its value at a key or position.
func (s *scanner) descend(step string) bool {
	inObject := s.peek() == '{'
	for i := 0; inObject && s.more('{', '}', i); i++ {
		if string(s.key()) == step {
			return true
		}
		s.skip()
	}
	for i := 0; !inObject && s.more('[', ']', i); i++ {
		if strconv.Itoa(i) == step {
			return true
		}
		s.skip()
	}
	return false
}

// skip moves to the comma or bracket after a well-formed value.
func (s *scanner) skip() {
	for depth := 0; s.pos < len(s.data); {
		switch c := s.data[s.pos]; {
		case c == '"':
			s.text("")
			continue
		case depth == 0 && (c == ',' || c == '}' || c == ']'):
			return
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
		s.pos++
	}
}
