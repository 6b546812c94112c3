package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/coplan/coplan/cost"
	"github.com/coplan/coplan/internal/human"
	"github.com/coplan/coplan/memo"
)

// Term is a named cost per second.
type Term struct {
	Name string
	Cost float64
}

// Terms lists those that cost something.
func Terms(t cost.Terms) []Term {
	all := []Term{
		{"work", t.Work}, {"kept state", t.Kept}, {"panes", t.Panes}, {"held memory", t.Held}, {"raw retention", t.RawRetention},
		{"memory", t.ProvisionedMemory}, {"cores", t.ProvisionedCores}, {"disk", t.ProvisionedDisk}, {"build", t.Build},
	}
	return slices.DeleteFunc(all, func(term Term) bool { return term.Cost == 0 })
}

// Resource is a plan's use of one resource. Limit is 0 if it has none.
type Resource struct {
	Name        string
	Used, Limit float64
	Binds       bool
	// Text says the three in words.
	Text string
}

// Resources lists those that are used or limited, by name.
func Resources(s *Selection) (list []Resource) {
	limits := map[string]LimitUse{}
	for _, limit := range s.Limits {
		limits[limit.Name] = limit
	}
	for _, name := range slices.Sorted(maps.Keys(s.Resources)) {
		limit, limited := limits[name]
		r := Resource{Name: name, Used: s.Resources[name], Limit: limit.Amount, Binds: limit.Binds}
		r.Text = Amount(name, r.Used)
		if limited {
			r.Text += " of " + Amount(name, r.Limit) + " allowed"
		}
		if r.Binds {
			r.Text += "  BINDS"
		}
		if limited || r.Used > 0 {
			list = append(list, r)
		}
	}
	return list
}

// Amount writes so much of a resource or a latency, to four digits.
func Amount(name string, amount float64) string {
	switch {
	case name == memo.WorstLatency || name == memo.MeanLatency:
		return human.Digits(amount) + " ms"
	case !strings.HasSuffix(name, "_bytes"):
		return human.Digits(amount)
	}
	return human.Bytes(amount)
}

// ChangeList is the candidates to build, to keep or to drop.
type ChangeList struct {
	Verb string
	IDs  []string
}

// ChangeLists returns the three lists, or none for nil.
func ChangeLists(c *Changes) []ChangeList {
	if c == nil {
		return nil
	}
	return []ChangeList{{"build", c.Build}, {"keep", c.Keep}, {"drop", c.Drop}}
}

// Guarantee says in words how accurate a query's answer is.
func Guarantee(r QueryReport) string {
	if a := r.Accuracy; a != nil {
		return fmt.Sprintf("%s error ≤ %.3g, failing with probability ≤ %.3g", a.Kind, a.Bound, a.FailureProbability)
	}
	return "exact"
}

// Roots lists the nodes that serve a query's outputs.
func Roots(q *memo.Query, s *Selection) (roots []int) {
	for _, o := range q.Outputs {
		roots = append(roots, s.Outputs[o.ID])
	}
	return roots
}
