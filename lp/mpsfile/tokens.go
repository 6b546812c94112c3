package mpsfile

import (
	"strings"
	"unicode"
)

// tokens is a place in the text of an LP file. A copy reads on by itself.
type tokens struct {
	// text is the token there: a number, a name, a relation or one other character. It is empty at the end.
	text string
	// place is the token's, and last that of the token before.
	place
	last place
	// first says that the token is the first of its line, and indented that something precedes it there.
	first, indented bool
	rest            string
}

func newTokens(text string) tokens {
	t := tokens{rest: text, place: place{1}}
	t.next()
	t.first = true
	return t
}

func (t *tokens) next() {
	line, rest := t.line, t.rest
	t.last = t.place
	for comment := false; rest != ""; {
		blank := len(rest) - len(strings.TrimLeftFunc(rest, isBlank))
		line, t.indented = line+strings.Count(rest[:blank], "\n"), blank > 0 && rest[blank-1] != '\n'
		if rest, comment = strings.CutPrefix(rest[blank:], `\`); !comment {
			break
		}
		rest = strings.TrimLeftFunc(rest, func(r rune) bool { return r != '\n' })
	}
	n := tokenLength(rest)
	t.text, t.rest, t.first = rest[:n], rest[n:], line > t.line || n == 0
	if n > 0 {
		t.line = line
	}
}

func (t tokens) peek() tokens {
	t.next()
	return t
}

func isBlank(r rune) bool { return r <= ' ' || unicode.IsSpace(r) }

func tokenLength(text string) int {
	span := func(from int, set string) int { return len(text) - len(strings.TrimLeft(text[from:], set)) }
	const digits = "0123456789"
	if n := span(0, "<>="); n > 0 || text == "" {
		return n
	}
	if n := span(0, digits+"."); beginsNumber(text) {
		if n < len(text) && text[n]|0x20 == 'e' {
			if sign := span(n+1, "+-"); span(sign, digits) > sign {
				return span(sign, digits)
			}
		}
		return n
	}
	n := strings.IndexFunc(text, func(r rune) bool { return isBlank(r) || strings.ContainsRune(`+-<>=:\*^`, r) })
	if n < 0 {
		return len(text)
	}
	return max(n, 1)
}

// beginsNumber is false for a name such as .COST, which HiGHS and SCIP write as it is.
func beginsNumber(text string) bool {
	text = strings.TrimPrefix(text, ".")
	return text != "" && isDigit(rune(text[0]))
}

func (t tokens) isNumber() bool { return beginsNumber(t.text) }

func (t tokens) isName() bool {
	for _, r := range t.text {
		return unicode.IsLetter(r) || strings.ContainsRune("!\"#$%&()./?@_`'{}|~", r) && !t.isNumber()
	}
	return false
}

func (t tokens) isInfinity() bool {
	return strings.EqualFold(t.text, "inf") || strings.EqualFold(t.text, "infinity")
}

// relation is '<', '>' or '=' in any of their spellings, or else 0.
func (t tokens) relation() byte {
	switch t.text {
	case "<", "<=", "=<":
		return '<'
	case ">", ">=", "=>":
		return '>'
	case "=", "==":
		return '='
	}
	return 0
}
