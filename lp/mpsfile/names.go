package mpsfile

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/coplan/coplan/lp"
)

const (
	objectiveRow   = "objective"
	constantColumn = "objective_constant"
	// maxName leaves room for suffixes within the 100 characters of CBC's LP reader.
	maxName = 80
)

// keywords are words that some MPS or LP reader takes for syntax.
var keywords = map[string]bool{}

func init() {
	for _, word := range strings.Fields(`name rows columns rhs ranges bounds bound endata objsense objname marker
		sos sets qsection qmatrix quadobj qcmatrix csection indicators gencons pwlobj pwlnam pwlcon delayedrows
		modelcuts usercuts lazycons rng bnd min max minimize maximize minimise maximise minimum maximum subject such
		st st. s.t. to that free bin binary binaries gen general generals int integer integers semi semis lazy end`) {
		keywords[word] = true
	}
}

// VarNames returns the names that [Write] and [WriteLP] give the variables.
//
// A name keeps its letters, digits and _ ( ) , . # @, up to 80 of them. Square
// and curly brackets become round, and anything else _. A name that is then
// empty, a keyword or taken gets # and its index.
func VarNames(p *lp.Problem) []string { return uniqueNames(p.VarNames, "x", constantColumn) }

func rowNames(p *lp.Problem) []string { return uniqueNames(p.RowNames, "r", objectiveRow) }

func uniqueNames(given []string, unnamed, reserved string) []string {
	names := make([]string, len(given))
	taken := make(map[string]struct{}, len(given)+1)
	taken[reserved] = struct{}{}
	claim := func(name string) bool {
		before := len(taken)
		taken[name] = struct{}{}
		return len(taken) > before
	}
	for i, name := range given {
		name = clean(name)
		free := name != "" && !isKeyword(name) && claim(name)
		name = cmp.Or(name, unnamed)
		for ; !free; free = claim(name) {
			name += "#" + strconv.Itoa(i)
		}
		names[i] = name
	}
	return names
}

func isKeyword(name string) bool {
	const longest = len("delayedrows")
	return len(name) <= longest && keywords[strings.ToLower(name)]
}

func clean(name string) string {
	name = strings.Map(cleanRune, name)
	if name != "" && startsLikeNumber(name) {
		name = "_" + name
	}
	return name[:min(len(name), maxName)]
}

func cleanRune(r rune) rune {
	switch {
	case isLetter(r) || isDigit(r) || r == '(' || r == ')' || r == ',' || r == '.' || r == '#' || r == '@':
		return r
	case r == '[' || r == '{':
		return '('
	case r == ']' || r == '}':
		return ')'
	}
	return '_'
}

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || r == '_' }
func isDigit(r rune) bool  { return '0' <= r && r <= '9' }

// startsLikeNumber reports whether an LP reader could split name after a
// number: they try strtod first, which also reads "inf" and "nan".
func startsLikeNumber(name string) bool {
	head := name[:min(len(name), 3)]
	exponent := len(name) > 1 && name[0]|0x20 == 'e' && isDigit(rune(name[1]))
	return !isLetter(rune(name[0])) || exponent || strings.EqualFold(head, "inf") || strings.EqualFold(head, "nan")
}
