package mpsfile

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/coplan/coplan/lp"
)

// solution is a solver's file, whichever its form.
type solution struct {
	objective float64
	values    []namedValue
	// dense says that zeros are listed too.
	dense bool
}

type namedValue struct {
	line  int
	name  string
	value float64
}

// ReadSolution reads what a solver's program found for the file that [Write]
// or [WriteLP] made of p:
//
//	highs model.mps --solution_file model.sol
//	cbc model.mps -solve -solution model.sol
//	scip -c 'read model.mps optimize write solution model.sol quit'
//
// The point is feasible in p, has whole integers, and costs what the file says;
// anything else is an error. Whether it is optimal is not known here.
func ReadSolution(r io.Reader, p *lp.Problem) (lp.Point, error) {
	if p == nil {
		return nil, errors.New("there is no problem to read a solution of")
	}
	text, err := readText(r)
	if err != nil {
		return nil, err
	}
	sol, err := parseSolution(newLines(text))
	if err != nil {
		return nil, err
	}
	x, err := sol.point(p)
	if err != nil {
		return nil, fmt.Errorf("the solution is not of this model: %w", err)
	}
	return x, nil
}

func (s *solution) point(p *lp.Problem) (lp.Point, error) {
	names := VarNames(p)
	index := make(map[string]int, len(names))
	for j, name := range names {
		index[name] = j
	}
	x, listed := make(lp.Point, len(names)), make([]bool, len(names))
	for _, v := range s.values {
		switch j, ok := index[v.name]; {
		case v.name == constantColumn:
		case !ok:
			return nil, &ParseError{v.line, "the model has no variable " + quote(v.name)}
		case listed[j]:
			return nil, &ParseError{v.line, "a second value for " + quote(v.name)}
		default:
			x[j], listed[j] = v.value, true
		}
	}
	if j := slices.Index(listed, false); s.dense && j >= 0 {
		return nil, fmt.Errorf("it has no value for %s", quote(names[j]))
	}
	if err := p.Check(x); err != nil {
		return nil, err
	}
	if err := s.checkObjective(p, x); err != nil {
		return nil, err
	}
	for j, integer := range p.Integer {
		if integer {
			x[j] = math.Round(x[j]) + 0
		}
	}
	return x, p.Check(x)
}

// checkObjective tells a model from one with the same rows and other costs.
func (s *solution) checkObjective(p *lp.Problem, x lp.Point) error {
	value, size := p.Objective(x), math.Abs(p.Offset)
	for j, c := range p.Cost {
		size += math.Abs(c * x[j])
	}
	slack := 1e-6*size + 1e-8 // CBC prints eight digits of a value, and eight decimals of the objective
	if math.Abs(value-s.objective) <= slack || p.Maximize && math.Abs(value+s.objective) <= slack {
		return nil
	}
	return fmt.Errorf("the file gives its objective as %g, but here it is %g", s.objective, value)
}

// lines yields the lines of a file that are not blank.
type lines struct {
	rest   string
	number int
	text   string
}

func newLines(text string) *lines { return &lines{rest: text} }

func (l *lines) next() bool {
	for l.text = ""; l.text == "" && l.rest != ""; l.number++ {
		l.text, l.rest, _ = strings.Cut(l.rest, "\n")
		l.text = strings.TrimSpace(l.text)
	}
	return l.text != ""
}

// after moves to the next line and returns what follows its prefix.
func (l *lines) after(prefix string) (string, error) {
	l.next()
	rest, ok := strings.CutPrefix(l.text, prefix)
	if !ok {
		return "", l.fault("expected %q, found %s", prefix, quote(l.text))
	}
	return strings.TrimSpace(rest), nil
}

func (l *lines) fault(format string, args ...any) error {
	return &ParseError{max(l.number, 1), fmt.Sprintf(format, args...)}
}

func (l *lines) parse(number string) (float64, error) {
	x, err := parseFinite(number)
	if err != nil {
		return 0, l.fault("%v", err)
	}
	return x, nil
}

// add takes the name and value that begin fields.
func (s *solution) add(l *lines, fields []string) error {
	if len(fields) < 2 {
		return l.fault("expected a variable and its value, found %s", quote(l.text))
	}
	x, err := l.parse(fields[1])
	s.values = append(s.values, namedValue{l.number, fields[0], x})
	return err
}

func noPoint(status string) error {
	return fmt.Errorf("the file holds no feasible point: the solver says %s", quote(status))
}

const cbcObjective = " - objective value"

func parseSolution(l *lines) (*solution, error) {
	switch l.next(); {
	case l.text == "Model status":
		return parseHiGHS(l)
	case strings.Contains(l.text, cbcObjective):
		return parseCBC(l)
	case strings.HasPrefix(l.text, "solution status:"):
		return parseSCIP(l)
	case l.text == "":
		return nil, errors.New("the solution file is empty")
	}
	return nil, l.fault("%s does not begin a solution as highs (in its default style), cbc or scip writes it", quote(l.text))
}

func parseHiGHS(l *lines) (*solution, error) {
	l.next()
	status := l.text
	if _, err := l.after("# Primal solution values"); err != nil {
		return nil, err
	}
	if l.next(); l.text != "Feasible" {
		return nil, noPoint(status)
	}
	s := new(solution)
	text, err := l.after("Objective")
	if err == nil {
		s.objective, err = l.parse(text)
	}
	if err == nil {
		text, err = l.after("# Columns")
	}
	if err != nil {
		return nil, err
	}
	count, err := strconv.Atoi(text)
	if err != nil {
		return nil, l.fault("%s is not a number of columns", quote(text))
	}
	s.dense = count > 0 // the sparse style negates the count
	for range max(count, -count) {
		if !l.next() {
			return nil, l.fault("the file ends after %d of its values: is it cut short?", len(s.values))
		}
		if err := s.add(l, strings.Fields(l.text)); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func parseCBC(l *lines) (*solution, error) {
	status, objective, _ := strings.Cut(l.text, cbcObjective)
	if !strings.HasPrefix(status, "Optimal") && !strings.HasPrefix(status, "Stopped") || strings.Contains(status, "no integer solution") {
		return nil, noPoint(status)
	}
	s := new(solution)
	var err error
	if s.objective, err = l.parse(strings.TrimSpace(objective)); err != nil {
		return nil, err
	}
	for last := -1; l.next(); {
		fields := strings.Fields(strings.TrimPrefix(l.text, "**") + " .")
		index, err := strconv.Atoi(fields[0])
		if err != nil || len(fields) != 5 {
			return nil, l.fault("expected an index, a variable, its value and its cost, found %s", quote(l.text))
		}
		if index == 0 && last >= 0 { // those were rows, from -printingOptions all
			s.values = nil
		}
		last = index
		if err := s.add(l, fields[1:]); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func parseSCIP(l *lines) (*solution, error) {
	status := strings.TrimSpace(strings.TrimPrefix(l.text, "solution status:"))
	objective, err := l.after("objective value:")
	if err != nil || strings.Contains(objective, "inf") {
		return nil, noPoint(status)
	}
	s := new(solution)
	s.objective, err = l.parse(objective)
	for err == nil && l.next() {
		err = s.add(l, strings.Fields(l.text))
	}
	return s, err
}
