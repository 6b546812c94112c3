package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/coplan/coplan/internal/human"
	"github.com/coplan/coplan/lp"
)

// conflict is rows and bounds that cannot all hold.
type conflict struct {
	Rows    []string    `json:"rows"`
	Bounds  []boundJSON `json:"bounds"`
	Minimal bool        `json:"minimal"`
	// lines state each of them in full.
	lines []string
}

type boundJSON struct {
	Variable string  `json:"variable"`
	Side     string  `json:"side"`
	Value    float64 `json:"value"`
}

// findConflict returns nil unless the model is infeasible. It has a deadline of its own.
func (f *solveFlags) findConflict(ctx context.Context, p *lp.Problem, solver lp.Solver, status lp.Status) (*conflict, error) {
	if status != lp.Infeasible && status != lp.InfeasibleOrUnbounded {
		return nil, nil
	}
	for j, name := range p.VarNames {
		if p.Lower[j] > p.Upper[j] {
			crossed := []lp.Bound{{Name: name, Value: p.Lower[j]}, {Name: name, Upper: true, Value: p.Upper[j]}}
			return newConflict(p, &lp.Conflict{Bounds: crossed, Minimal: true}), nil
		}
	}
	asked := *p
	if f.opts.Relax {
		asked.Integer = make([]bool, p.NumVars())
	}
	ctx, cancel := f.withDeadline(ctx)
	defer cancel()
	found, err := lp.FindConflict(ctx, asked.Model(), solver)
	switch {
	case errors.Is(err, lp.ErrFeasible) && status == lp.InfeasibleOrUnbounded:
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("the status is %v, but no conflict was found: %w", status, err)
	}
	return newConflict(p, found), nil
}

func newConflict(p *lp.Problem, found *lp.Conflict) *conflict {
	c := &conflict{Rows: append([]string{}, found.Names...), Bounds: []boundJSON{}, Minimal: found.Minimal}
	for _, row := range found.Rows {
		c.lines = append(c.lines, "row    "+rowText(p, row.Index()))
	}
	for _, b := range found.Bounds {
		side := "lower"
		if b.Upper {
			side = "upper"
		}
		c.Bounds = append(c.Bounds, boundJSON{b.Name, side, b.Value})
		c.lines = append(c.lines, "bound  "+b.String())
	}
	return c
}

// rowText states row i, with no more terms than suit a line or two.
func rowText(p *lp.Problem, i int) string {
	const mostTerms = 8
	index, value := p.Row(i)
	terms := []string{}
	for k, j := range index {
		terms = append(terms, fmt.Sprintf("%+g %s", value[k], p.VarNames[j]))
	}
	name, sum := p.RowNames[i], cmp.Or(strings.Join(human.First(mostTerms, terms), " "), "0")
	switch lower, upper := p.RowLower[i], p.RowUpper[i]; {
	case lower == upper:
		return fmt.Sprintf("%s: %s = %v", name, sum, upper)
	case math.IsInf(lower, 0):
		return fmt.Sprintf("%s: %s <= %v", name, sum, upper)
	case math.IsInf(upper, 0):
		return fmt.Sprintf("%s: %s >= %v", name, sum, lower)
	default:
		return fmt.Sprintf("%s: %v <= %s <= %v", name, lower, sum, upper)
	}
}

func (c *conflict) write(w io.Writer) {
	fmt.Fprintln(w, "\nthese cannot all hold:")
	for _, line := range c.lines {
		fmt.Fprintf(w, "  %s\n", human.Plain(line))
	}
	if !c.Minimal {
		fmt.Fprintln(w, "The search ended early, so some of them may be needless.")
	}
}
