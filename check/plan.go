package check

import (
	"errors"
	"fmt"

	"github.com/coplan/coplan/accuracy"
	"github.com/coplan/coplan/cost"
	"github.com/coplan/coplan/plan"
)

// Plan is a well-formed plan with its bill, and the rules that it breaks.
type Plan struct {
	*plan.Graph
	Bill *cost.Bill
	// Objective is the value of the checker's objective.
	Objective float64
	// Use is how much the plan uses of each of the checker's limits, and Sums has its sum in each constraint.
	Use, Sums []float64
	// Violations is empty if the plan is legal.
	Violations []Violation
}

// Rule names a rule that a well-formed plan can still break.
type Rule string

// The rules. Those of a memo have the names of their keys.
const (
	MinimumQueries      Rule = "minimum_queries"
	HighestShared       Rule = "highest_shared"
	AllowedOutputs      Rule = "allowed_outputs"
	IncompatibleOutputs Rule = "incompatible_outputs"
	MaxLatency          Rule = "max_latency_ms"
	Accuracy            Rule = "accuracy"
	Limits              Rule = "limits"
	Constraints         Rule = "constraints"
	// Readers stands for the first four together.
	Readers Rule = "readers"
)

// Violation is a broken rule.
type Violation struct {
	Rule Rule
	// Run and Query are to blame; either is -1 where no one stands out.
	Run, Query int32
	// Row is the position of the limit or constraint, under those rules.
	Row int

	// detail is the message, where Rule, Run and Query do not say enough.
	detail string
}

// Evaluate costs a plan, and lists the rules that it breaks.
func (c *Checker) Evaluate(g *plan.Graph) *Plan {
	p := &Plan{Graph: g, Bill: c.Cost.Bill(g), Violations: outputViolations(g)}
	if !c.Solitary {
		p.Violations = append(p.Violations, sharingViolations(g)...)
	}
	p.Objective = p.Bill.Total()
	if c.Objective.Name() != "" {
		p.Objective = c.Objective.Measure(p.Bill)
	}
	for _, root := range g.Roots {
		c.checkQuery(p, root)
	}
	c.checkLimits(p)
	c.checkConstraints(p)
	return p
}

// Plan builds and evaluates the plan that serves the queries by some choices.
func (c *Checker) Plan(queries []int32, choose plan.Chooser) (*Plan, error) {
	g, err := plan.Build(c.Index, queries, choose)
	if err != nil {
		return nil, err
	}
	return c.Evaluate(g), nil
}

// checkQuery is rules 5 and 6.
func (c *Checker) checkQuery(p *Plan, root plan.Root) {
	if p.Bill.LatencyMS[root.Query] > c.LatencyLimit(root.Query) {
		p.Violations = append(p.Violations, Violation{Rule: MaxLatency, Run: -1, Query: root.Query})
	}
	var runs []int32
	var values []accuracy.Value
	for _, n := range root.Runs {
		if p.Candidate(n).Error != nil {
			runs = append(runs, n)
			values = append(values, c.Value(root.Query, p.Runs[n].Candidate))
		}
	}
	if i := c.Rejected(root.Query, values); i >= 0 {
		p.Violations = append(p.Violations, Violation{Rule: Accuracy, Run: runs[i], Query: root.Query})
	}
}

// checkLimits is rule 7.
func (c *Checker) checkLimits(p *Plan) {
	for k, limit := range c.Limits {
		use := limit.Formula.Measure(p.Bill)
		p.Use = append(p.Use, use)
		if use > limit.Most() {
			detail := fmt.Sprintf("it uses %g of %s, over the limit of %g", use, limit.Formula.Name(), limit.Amount)
			p.Violations = append(p.Violations, Violation{Rule: Limits, Run: -1, Query: -1, Row: k, detail: detail})
		}
	}
}

// Err describes the first violation, or is nil if the plan is legal.
func (p *Plan) Err() error {
	if len(p.Violations) == 0 {
		return nil
	}
	v := p.Violations[0]
	switch {
	case v.detail != "":
		return errors.New(v.detail)
	case v.Rule == MaxLatency || v.Rule == Accuracy:
		return fmt.Errorf("query %q does not meet its %s", p.Index.Queries[v.Query].ID, v.Rule)
	}
	return fmt.Errorf("node %d (%q) breaks its %s", v.Run, p.Candidate(v.Run).ID, v.Rule)
}

// Better reports whether p is a legal plan, and better than other. Either may be nil.
func (p *Plan) Better(other *Plan) bool {
	return p != nil && len(p.Violations) == 0 && (other == nil || p.Objective < other.Objective)
}
