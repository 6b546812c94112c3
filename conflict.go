package coplan

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/coplan/coplan/check"
	"github.com/coplan/coplan/internal/search"
)

// Conflict is the limits that leave a memo no plan, and the amounts that would do.
type Conflict struct {
	// Limits are in the order of their names. Without them there is a plan.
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
func (s Shortfall) Proven() bool { return relativeGap(s.Enough, s.LowerBound) <= provenGap }

const provenGap = 1e-6

func (s Shortfall) found() bool { return !math.IsInf(s.Enough, 1) }

// conflict explains a job that has a plan but for its limits.
func (j *job) conflict(ctx context.Context) *Conflict {
	finding, cancel := shareOfTime(ctx, 2)
	defer cancel()
	guilty := j.conflicting(finding)
	c := new(Conflict)
	for k, limit := range guilty {
		c.Limits = append(c.Limits, j.shortfall(ctx, limit, 2*(len(guilty)-k)-1))
	}
	if len(guilty) == 1 || slices.ContainsFunc(c.Limits, Shortfall.found) {
		return c
	}
	c.Together = true
	held := allBut(j.checker.Limits, guilty)
	for k, limit := range guilty {
		c.Limits[k] = j.withLimits(held).shortfall(ctx, limit, len(guilty)-k)
		if c.Limits[k].found() {
			held = append(held, check.Limit{Formula: limit.Formula, Amount: c.Limits[k].Enough})
		}
	}
	return c
}

// conflicting takes out least sets of limits that no plan meets, until one meets the rest.
// Where a search is undecided, a set may have limits to spare.
func (j *job) conflicting(ctx context.Context) []check.Limit {
	stuck := func(limits []check.Limit) bool {
		if len(limits) == 0 {
			return false
		}
		queries, _ := search.Stuck(ctx, j.withLimits(limits).checker, j.index.AllQueries(), j.searchOptions())
		return queries != nil
	}
	for rest := j.checker.Limits; ; {
		set := rest
		for _, limit := range rest {
			if fewer := without(set, limit.Formula.Name()); stuck(fewer) {
				set = fewer
			}
		}
		rest = allBut(rest, set)
		if !stuck(rest) {
			return allBut(j.checker.Limits, rest)
		}
	}
}

func allBut(limits, others []check.Limit) []check.Limit {
	return slices.DeleteFunc(slices.Clone(limits), func(l check.Limit) bool { return slices.Contains(others, l) })
}

// shortfall finds the least amount for one limit, as the first of some searches.
func (j *job) shortfall(ctx context.Context, limit check.Limit, searches int) Shortfall {
	ctx, cancel := shareOfTime(ctx, searches)
	defer cancel()
	s := Shortfall{Name: limit.Formula.Name(), Amount: limit.Amount, Enough: math.Inf(1), LowerBound: limit.Amount}
	out, err := j.leastUse(ctx, s.Name)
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
