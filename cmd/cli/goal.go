package cli

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/coplan/coplan/memo"
)

// Goal holds the flags that say what a plan must fit in, and what it minimizes.
type Goal struct {
	Limits Limits
	// These are zero if their flags were not given.
	ErrorBudget memo.ErrorBudget
	CostModel   int
	Objective   string
}

// GoalFlags declares --limit, --cost-model, --objective and --error-budget.
func GoalFlags(fs *flag.FlagSet) *Goal {
	g := new(Goal)
	fs.Var(&g.Limits, "limit", "the most of a resource that the plan may use, as `NAME=AMOUNT`: "+
		"memory_bytes=8GiB, cores=4; may be repeated")
	fs.Func("cost-model", "the cost `model`: 1 for usage over time, 2 for provisioned capacity, 3 for a fixed cluster",
		g.setCostModel)
	fs.StringVar(&g.Objective, "objective", "", "what cost model 3 minimizes: worst_latency, mean_latency or a resource")
	fs.Func("error-budget", "the `rule` by which a query's approximate nodes share its accuracy target: equal_shares or sum", g.setErrorBudget)
	return g
}

func (g *Goal) setErrorBudget(text string) error {
	if g.ErrorBudget = memo.ErrorBudget(text); g.ErrorBudget != memo.EqualShares && g.ErrorBudget != memo.Sum {
		return errors.New("must be equal_shares or sum")
	}
	return nil
}

func (g *Goal) setCostModel(text string) error {
	model, err := strconv.Atoi(text)
	if err != nil || model < 1 || model > 3 {
		return errors.New("must be 1, 2 or 3")
	}
	g.CostModel = model
	return nil
}

// Apply overrides the memo's keys with the flags that were given, if any, and
// validates the result.
func (g *Goal) Apply(m *memo.Memo) error {
	m.ErrorBudget = cmp.Or(g.ErrorBudget, m.ErrorBudget)
	if len(g.Limits) == 0 && g.CostModel == 0 && g.Objective == "" {
		return nil
	}
	m.CostModel = cmp.Or(g.CostModel, m.CostModel)
	// The memo's own objective goes with the memo's own cost model.
	if g.Objective != "" || m.CostModel != 3 {
		m.Objective = g.Objective
	}
	if m.Limits == nil && len(g.Limits) > 0 {
		m.Limits = map[string]float64{}
	}
	maps.Copy(m.Limits, g.Limits)
	if err := m.Validate(); err != nil {
		return fmt.Errorf("with the flags given: %w", err)
	}
	return nil
}

// Limits is the value of a repeatable flag NAME=AMOUNT. A name's last amount holds.
type Limits map[string]float64

func (l *Limits) String() string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(*l)) {
		pairs = append(pairs, fmt.Sprintf("%s=%g", name, (*l)[name]))
	}
	return strings.Join(pairs, " ")
}

// Set adds one NAME=AMOUNT.
func (l *Limits) Set(text string) error {
	equals := strings.LastIndex(text, "=")
	if equals < 1 {
		return errors.New("must be NAME=AMOUNT, as in memory_bytes=8GiB")
	}
	amount, err := ParseAmount(text[equals+1:])
	if err != nil {
		return err
	}
	if *l == nil {
		*l = Limits{}
	}
	(*l)[text[:equals]] = amount
	return nil
}

var amountSyntax = regexp.MustCompile(`(?i)^(-?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?) ?(?:([kmgtp])(i)?)?(b)?$`)

// ParseAmount reads a number that is not negative, and may have a decimal or
// binary unit: 50k, 8GB, 8GiB.
func ParseAmount(text string) (float64, error) {
	parts := amountSyntax.FindStringSubmatch(text)
	if parts == nil {
		return 0, fmt.Errorf("%q is not an amount such as 3, 1e9, 50k, 8GB or 8GiB", text)
	}
	number, prefix := parts[1], parts[2]
	switch {
	case number[0] == '-':
		return 0, errors.New("an amount must not be negative")
	case strings.HasSuffix(text, "m"): // Kubernetes means a thousandth by it
		return 0, fmt.Errorf("%q is ambiguous: write M for millions, or a fraction such as 0.5", text)
	}
	amount, err := strconv.ParseFloat(number, 64)
	if prefix != "" {
		base := 1000.0
		if parts[3] != "" {
			base = 1024
		}
		amount *= math.Pow(base, float64(1+strings.Index("kmgtp", strings.ToLower(prefix))))
	}
	if err != nil || math.IsInf(amount, 0) {
		return 0, fmt.Errorf("%q is too large", text)
	}
	return amount, nil
}
