package analysis

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/internal/tolerance"
	"github.com/coplan/coplan/lp"
)

// Conflict is the limits that leave a memo no plan, and the amounts that would do.
type Conflict struct {
	// Limits are in the order of their names. Without them there is a plan, unless constraints are in the way too.
	Limits []Shortfall
	// Together is set if the amounts must all be raised. Each is then the least with
	// those before it raised, and those after it lifted. Otherwise any one will do.
	Together bool
}

// Shortfall is a limit that is in a conflict.
type Shortfall struct {
	Name   string
	Amount float64
	// Enough is the least amount at which a plan was found, or +Inf. No amount
	// below LowerBound will do; if none at all will, that is +Inf too.
	Enough, LowerBound float64
}

// Proven reports whether Enough is the least amount that will do, to a millionth.
func (s Shortfall) Proven() bool { return tolerance.Gap(s.Enough, s.LowerBound) <= lp.DefaultGap }

func (s Shortfall) found() bool { return !math.IsInf(s.Enough, 1) }

// conflict finds the amounts that would do for some limits that conflict.
func (p Problem) conflict(ctx context.Context, guilty []check.Limit) *Conflict {
	c := new(Conflict)
	for k, limit := range guilty {
		c.Limits = append(c.Limits, p.shortfall(ctx, limit, 2*(len(guilty)-k)-1))
	}
	if len(guilty) == 1 || slices.ContainsFunc(c.Limits, Shortfall.found) {
		return c
	}
	c.Together = true
	held := allBut(p.Checker.Limits, guilty)
	for k, limit := range guilty {
		c.Limits[k] = p.under(p.Checker.With(held, p.Checker.Constraints)).shortfall(ctx, limit, len(guilty)-k)
		if c.Limits[k].found() {
			held = append(held, check.Limit{Formula: limit.Formula, Amount: c.Limits[k].Enough})
		}
	}
	return c
}

// conflicting finds a least set of the constraints, and then of the limits, that no plan meets. In a problem with
// no constraints, it takes out more sets of limits until a plan meets the rest, as all must be mended.
// If a search was undecided, a set may have rows to spare.
func (p Problem) conflicting(ctx context.Context) (limits []check.Limit, constraints []check.Constraint, undecided bool) {
	stuck := func(limits []check.Limit, constraints []check.Constraint) bool {
		if len(limits)+len(constraints) == 0 {
			return false
		}
		queries, err := p.under(p.Checker.With(limits, constraints)).stuck(ctx, p.Checker.Index.AllQueries())
		undecided = undecided || err != nil
		return queries != nil
	}
	rest := p.Checker.Limits
	constraints = leastSet(nil, p.Checker.Constraints, func(some []check.Constraint) bool { return stuck(rest, some) })
	for {
		rest = allBut(rest, leastSet(nil, rest, func(some []check.Limit) bool { return stuck(some, constraints) }))
		if len(p.Checker.Constraints) > 0 || !stuck(rest, nil) {
			return allBut(p.Checker.Limits, rest), constraints, undecided
		}
	}
}

// leastSet returns a least subset of some rows that is stuck together with the given ones, as all of them are.
// It is QuickXplain (Junker, 2004): a set of k rows among n takes about 2k log(n/k) searches.
func leastSet[Row check.Limit | check.Constraint](given, rows []Row, stuck func([]Row) bool) []Row {
	if len(rows) == 0 || stuck(given) {
		return nil
	}
	if len(rows) == 1 {
		return rows
	}
	first, second := rows[:len(rows)/2], rows[len(rows)/2:]
	second = leastSet(slices.Concat(given, first), second, stuck)
	return slices.Concat(leastSet(slices.Concat(given, second), first, stuck), second)
}

func allBut(limits, others []check.Limit) []check.Limit {
	return slices.DeleteFunc(slices.Clone(limits), func(l check.Limit) bool { return slices.Contains(others, l) })
}

// shortfall finds the least amount for one limit, as the first of some searches.
func (p Problem) shortfall(ctx context.Context, limit check.Limit, searches int) Shortfall {
	ctx, cancel := share(ctx, searches)
	defer cancel()
	s := Shortfall{Name: limit.Formula.Name(), Amount: limit.Amount, Enough: math.Inf(1), LowerBound: limit.Amount}
	out, err := p.leastUse(ctx, s.Name)
	if isInfeasible(err) {
		s.LowerBound = math.Inf(1)
	}
	if err != nil {
		return s
	}
	s.LowerBound = max(s.LowerBound, out.Bound)
	if out.Plan != nil {
		s.Enough = max(s.Amount, out.Plan.Objective)
	}
	return s
}

// String says it to a person.
func (c *Conflict) String() string {
	var limits, remedies []string
	for _, s := range c.Limits {
		limits = append(limits, s.Name+"="+exactly(s.Amount))
		if s.found() {
			remedies = append(remedies, s.remedy())
		}
	}
	text := "none is within the limit " + limits[0]
	if len(limits) > 1 {
		text = "none is within the limits " + strings.Join(limits, " and ") + " together"
	}
	switch {
	case !slices.ContainsFunc(c.Limits, func(s Shortfall) bool { return !math.IsInf(s.LowerBound, 1) }):
		return text + "; no amount would do by itself"
	case len(remedies) == 0, c.Together && len(remedies) < len(limits):
		return text + "; the search for an amount that would do ended undecided"
	case c.Together:
		return text + "; it would do to have " + strings.Join(remedies, " and then ")
	}
	return text + "; it would do to have " + strings.Join(remedies, ", or else ")
}

func (s Shortfall) remedy() string {
	if s.Proven() {
		return fmt.Sprintf("%s=%s (the least)", s.Name, exactly(s.Enough))
	}
	return fmt.Sprintf("%s=%s (not proven the least, which is %s or more)", s.Name, exactly(s.Enough), exactly(s.LowerBound))
}

// exactly writes an amount with the digits that it needs to serve as a limit.
func exactly(amount float64) string {
	if amount >= 1e10 && amount < 1e15 {
		return strconv.FormatFloat(amount, 'f', 0, 64)
	}
	return strconv.FormatFloat(amount, 'g', 10, 64)
}
