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
	place
	// text is the line there, and rest all that follows.
	text, rest string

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
	sol := solution{rest: text}
	if err := sol.parse(); err != nil {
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

// next moves to the next line that is not blank, if there is one.
func (s *solution) next() bool {
	for s.text = ""; s.text == "" && s.rest != ""; s.line++ {
		s.text, s.rest, _ = strings.Cut(s.rest, "\n")
		s.text = strings.TrimSpace(s.text)
	}
	return s.text != ""
}

// after moves to the next line and returns what follows its prefix.
func (s *solution) after(prefix string) string {
	s.next()
	rest, ok := strings.CutPrefix(s.text, prefix)
	if !ok {
		s.fail("expected %q, found %s", prefix, quote(s.text))
	}
	return strings.TrimSpace(rest)
}

// add takes the name and value that begin fields.
func (s *solution) add(fields []string) {
	if len(fields) < 2 {
		s.fail("expected a variable and its value, found %s", quote(s.text))
	}
	s.values = append(s.values, namedValue{s.line, fields[0], s.must(parseFinite(fields[1]))})
}

func noPoint(status string) error {
	return fmt.Errorf("the file holds no feasible point: the solver says %s", quote(status))
}

const cbcObjective = " - objective value"

func (s *solution) parse() (err error) {
	defer catch(&err)
	switch s.next(); {
	case s.text == "Model status":
		return s.parseHiGHS()
	case strings.Contains(s.text, cbcObjective):
		return s.parseCBC()
	case strings.HasPrefix(s.text, "solution status:"):
		return s.parseSCIP()
	case s.text != "":
		s.fail("%s does not begin a solution as highs (in its default style), cbc or scip writes it", quote(s.text))
	}
	return errors.New("the solution file is empty")
}

func (s *solution) parseHiGHS() error {
	s.next()
	status := s.text
	s.after("# Primal solution values")
	if s.next(); s.text != "Feasible" {
		return noPoint(status)
	}
	objective := s.after("Objective")
	s.objective = s.must(parseFinite(objective))
	columns := s.after("# Columns")
	count, err := strconv.Atoi(columns)
	if err != nil {
		s.fail("%s is not a number of columns", quote(columns))
	}
	s.dense = count > 0 // the sparse style negates the count
	for range max(count, -count) {
		if !s.next() {
			s.fail("the file ends after %d of its values: is it cut short?", len(s.values))
		}
		s.add(strings.Fields(s.text))
	}
	return nil
}

func (s *solution) parseCBC() error {
	status, objective, _ := strings.Cut(s.text, cbcObjective)
	if !strings.HasPrefix(status, "Optimal") && !strings.HasPrefix(status, "Stopped") || strings.Contains(status, "no integer solution") {
		return noPoint(status)
	}
	s.objective = s.must(parseFinite(strings.TrimSpace(objective)))
	for last := -1; s.next(); {
		fields := strings.Fields(strings.TrimPrefix(s.text, "**") + " .")
		index, err := strconv.Atoi(fields[0])
		if err != nil || len(fields) != 5 {
			s.fail("expected an index, a variable, its value and its cost, found %s", quote(s.text))
		}
		if index == 0 && last >= 0 { // those were rows, from -printingOptions all
			s.values = nil
		}
		last = index
		s.add(fields[1:])
	}
	return nil
}

func (s *solution) parseSCIP() error {
	status := strings.TrimSpace(strings.TrimPrefix(s.text, "solution status:"))
	s.next()
	objective, ok := strings.CutPrefix(s.text, "objective value:")
	if !ok || strings.Contains(objective, "inf") {
		return noPoint(status)
	}
	s.objective = s.must(parseFinite(strings.TrimSpace(objective)))
	for s.next() {
		s.add(strings.Fields(s.text))
	}
	return nil
}
