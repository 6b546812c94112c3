package mpsfile

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/coplan/coplan/lp"
)

// lpSections maps the first word of each heading to its section.
var lpSections = map[string]string{
	"subject": "rows", "such": "rows", "st": "rows", "st.": "rows", "s.t.": "rows", "bound": "bounds", "bounds": "bounds",
	"gen": "integers", "general": "integers", "generals": "integers", "integer": "integers", "integers": "integers",
	"bin": "binaries", "binary": "binaries", "binaries": "binaries", "end": "end",
	"semi": "semi-continuous variables", "semis": "semi-continuous variables", "sos": "special ordered sets",
}

// lpHeadingEnds are the tokens that may follow the first of a heading.
var lpHeadingEnds = map[string][]string{"subject": {"to"}, "such": {"that"}, "semi": {"-", "continuous"}}

// lpSense returns whether the word begins an objective, and whether that is maximized.
func lpSense(word string) (maximize, ok bool) {
	switch word = strings.ToLower(word); word {
	case "min", "minimize", "minimise", "minimum", "max", "maximize", "maximise", "maximum":
		return word[1] == 'a', true
	}
	return false, false
}

// lpReader reads the CPLEX LP format.
type lpReader struct {
	tokens
	m      *lp.Model
	vars   map[string]lp.Var
	labels map[string]bool
	// These are by variable, and are kept from the model, which refuses crossed bounds.
	lower, upper []float64
	binaries     []int
	// ours says that WriteLP made the file, so that its constant column is the constant.
	ours  bool
	terms []lp.Term
}

func parseLP(text string) (_ *lp.Problem, err error) {
	defer catch(&err)
	r := &lpReader{tokens: newTokens(text), m: lp.NewModel(""), vars: map[string]lp.Var{}, labels: map[string]bool{}}
	scale := 1.0
	if _, rest, ok := strings.Cut(text[:len(text)-len(r.rest)], lpScaleComment); ok {
		number, _, _ := strings.Cut(rest, "\n")
		if x, err := parseFinite(strings.TrimSpace(number)); err == nil && x != 0 {
			scale, r.ours = x, true
		}
	}
	maximize, ok := lpSense(r.text)
	if !ok {
		r.expected("Minimize or Maximize")
	} else if r.next(); r.text == ":" {
		r.fail("this is lp_solve's own format; only the CPLEX LP format and MPS are read")
	}
	r.label()
	offset := r.sum()
	r.m.Minimize(lp.SumOf(r.terms).Plus(lp.Const(offset)))
	r.sections()
	for _, j := range r.binaries {
		r.lower[j], r.upper[j] = max(r.lower[j], 0), min(r.upper[j], 1)
	}
	p := r.m.Problem()
	p.Maximize, p.Scale, p.Lower, p.Upper = maximize, scale, r.lower, r.upper
	return p, nil
}

func (r *lpReader) expected(what string) {
	switch {
	case r.text == "":
		r.fail("the file ends without End: is it cut short?")
	case r.text[0] == '[' || r.text == "^":
		r.fail("quadratic terms are not supported")
	case r.text == "-" && r.peek().text == ">":
		r.fail("indicator rows are not supported")
	default:
		r.fail("expected %s, found %s", what, quote(r.text))
	}
}

// heading is the section that begins here, if any. A row or a variable may have a heading's name.
func (r *lpReader) heading() string {
	if !r.first {
		return ""
	}
	section := lpSections[strings.ToLower(r.text)]
	if _, isVar := r.vars[r.text]; section == "" || isVar && r.indented {
		return ""
	}
	if after := r.peek(); !after.first && (after.text == ":" || after.relation() != 0 || strings.EqualFold(after.text, "free")) {
		return ""
	}
	return section
}

func (r *lpReader) sections() {
	for section := ""; ; {
		word, heading := r.text, r.heading()
		_, isVar := r.vars[word]
		switch listing := section == "integers" || section == "binaries"; {
		case r.m.Err() != nil:
			r.last.fail("%v", r.m.Err())
		case heading != "" && isVar && listing:
			r.fail("%s is both a variable and a heading: indent the variable, or rename it", quote(word))
		case heading == "end":
			if r.next(); r.text != "" {
				r.expected("nothing after End")
			}
			return
		case heading != "":
			section = heading
			r.next()
			for _, rest := range lpHeadingEnds[strings.ToLower(word)] {
				if !r.first && strings.EqualFold(r.text, rest) {
					r.next()
				}
			}
		case section == "rows":
			r.row()
		case section == "bounds":
			r.bound()
		case listing:
			v := r.variable()
			r.m.SetInteger(v, true)
			if section == "binaries" {
				r.binaries = append(r.binaries, v.Index())
			}
		case section == "" || word == "":
			r.expected("+, - or a heading such as Subject To")
		default:
			r.fail("%s are not supported", section)
		}
	}
}

// label reads the name before a colon, if there is one.
func (r *lpReader) label() string {
	name := r.text
	if r.peek().text != ":" {
		return ""
	}
	if r.labels[name] {
		r.fail("row %s is declared twice", quote(name))
	}
	r.labels[name] = true
	r.next()
	r.next()
	return strings.Clone(name)
}

func (r *lpReader) variable() lp.Var {
	if !r.isName() || r.isInfinity() {
		r.expected("a variable")
	}
	v, ok := r.vars[r.text]
	if !ok {
		v = r.m.Continuous(strings.Clone(r.text), 0, lp.Inf)
		r.vars[r.text], r.lower, r.upper = v, append(r.lower, 0), append(r.upper, lp.Inf)
	}
	r.next()
	return v
}

// sign reads any + and -, and reports whether there was one.
func (r *lpReader) sign() (sign float64, signed bool) {
	for sign = 1; r.text == "+" || r.text == "-" && r.peek().text != ">"; r.next() {
		if signed = true; r.text == "-" {
			sign = -sign
		}
	}
	return sign, signed
}

func (r *lpReader) number(parse func(string) (float64, error)) float64 {
	if !r.isNumber() && !r.isInfinity() {
		r.expected("a number")
	}
	x := r.must(parse(r.text))
	r.next()
	return x
}

// sum reads terms into r.terms, and returns the constant among them.
func (r *lpReader) sum() (constant float64) {
	r.terms = r.terms[:0]
	for first := true; ; first = false {
		coef, signed := r.sign()
		if !signed && (!first || !r.isNumber() && !r.isName() || r.heading() != "") {
			return constant
		}
		numbered := r.isNumber()
		if numbered {
			coef *= r.number(parseFinite)
		}
		switch {
		case r.ours && r.text == constantColumn:
			constant += coef
			r.next()
		case numbered && (!r.isName() || r.heading() != ""):
			constant += coef
		default:
			r.terms = append(r.terms, r.variable().Times(coef))
		}
	}
}

// A limit is a relation and the number on its right.
type limit struct {
	relation byte
	value    float64
}

func (r *lpReader) signedBound() float64 {
	sign, _ := r.sign()
	return sign * r.number(parseBound)
}

// limitBefore reads a number and a relation, as in 2 <= x, if they come next.
func (r *lpReader) limitBefore() (l limit) {
	ahead := r.tokens
	if ahead.text == "+" || ahead.text == "-" {
		ahead.next()
	}
	if (ahead.isNumber() || ahead.isInfinity()) && ahead.peek().relation() != 0 {
		l.value = r.signedBound()
		l.relation = map[byte]byte{'<': '>', '>': '<', '=': '='}[r.relation()]
		r.next()
	}
	return l
}

// limits reads the relation and number that end a line, and applies them and the limit before.
func (r *lpReader) limits(before limit, needed bool, lower, upper *float64) {
	after := limit{relation: r.relation()}
	if after.relation != 0 && (before.relation == 0 || before.relation+after.relation == '<'+'>' && after.relation != '=') {
		r.next()
		after.value = r.signedBound()
	} else if needed {
		r.expected("+, -, or a relation and a number")
	}
	if !r.first {
		r.expected("the end of the line")
	}
	for _, l := range []limit{before, after} {
		if l.relation == '>' || l.relation == '=' {
			*lower = l.value
		}
		if l.relation == '<' || l.relation == '=' {
			*upper = l.value
		}
	}
	if math.IsInf(*lower, 1) || math.IsInf(*upper, -1) {
		r.last.fail("the bounds [%g, %g] hold no number", *lower, *upper)
	}
}

func (r *lpReader) row() {
	name := cmp.Or(r.label(), "r#"+strconv.Itoa(r.m.NumRows()))
	before := r.limitBefore()
	constant, lower, upper := r.sum(), -lp.Inf, lp.Inf
	r.limits(before, true, &lower, &upper)
	r.m.AddRow(name, lower-constant, upper-constant, r.terms...)
}

func (r *lpReader) bound() {
	before, lower, upper := r.limitBefore(), new(float64), new(float64)
	if r.ours && r.text == constantColumn {
		r.next()
	} else {
		j := r.variable().Index()
		lower, upper = &r.lower[j], &r.upper[j]
	}
	if before.relation != 0 || !strings.EqualFold(r.text, "free") {
		r.limits(before, before.relation == 0, lower, upper)
	} else if *lower = -lp.Inf; *upper < lp.Inf {
		r.fail("a free variable has an upper bound, which solvers read differently: write -inf <= x <= %g", *upper)
	} else {
		r.next()
	}
}
