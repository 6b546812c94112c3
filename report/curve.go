package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/coplan/coplan/internal/human"
	"github.com/coplan/coplan/lp"
)

// CurveFormat is the value of a trade-off file's "format" key.
const CurveFormat = "coplan-tradeoff/1"

// Curve is the best plan at each of some amounts of a resource. Its JSON is the
// trade-off file of docs/formats.md.
type Curve struct {
	Format   string `json:"format"`
	Resource string `json:"resource"`
	// Least is the least amount at which a plan was found. No plan fits in less than LeastBound.
	Least      float64 `json:"least"`
	LeastBound float64 `json:"least_lower_bound"`
	// Points rise from the least amount to no limit, and no plan is worse than the one before it.
	Points   []Point  `json:"points"`
	Warnings []string `json:"warnings"`
}

// Point is the best plan within an amount.
type Point struct {
	// Limit is nil for none.
	Limit *float64 `json:"limit,omitempty"`
	// Plan lists nothing as pruned.
	Plan *Selection `json:"plan"`
}

// CurveText writes a trade-off as a table, and its notes.
func CurveText(w io.Writer, c *Curve) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range CurveTable(c) {
		for i, cell := range row {
			row[i] = strings.ReplaceAll(human.Plain(cell), "\t", " ")
		}
		fmt.Fprintln(out, strings.Join(row, "\t"))
	}
	for i, note := range CurveNotes(c) {
		if i == 0 {
			fmt.Fprintln(out)
		}
		fmt.Fprintln(out, human.Plain(note))
	}
	return out.Flush()
}

// Minimized is what a plan was chosen for: the cost, or under cost model 3 the objective.
func Minimized(s *Selection) Objective {
	if s.Objective != nil {
		return *s.Objective
	}
	return Objective{Name: "cost per second", Value: s.Cost, LowerBound: s.LowerBound}
}

// CurveTable has a heading, and a row for each point.
func CurveTable(c *Curve) [][]string {
	best := Minimized(c.Points[len(c.Points)-1].Plan)
	heading := []string{c.Resource, "used", "cost per second", "above no limit", "status"}
	if c.Points[0].Plan.Objective != nil {
		heading = slices.Insert(heading, 3, best.Name)
	}
	table := [][]string{heading}
	for _, point := range c.Points {
		s, limit := point.Plan, "no limit"
		if point.Limit != nil {
			limit = Amount(c.Resource, *point.Limit)
		}
		row := []string{limit, Amount(c.Resource, s.Resources[c.Resource]), fmt.Sprintf("%.6g", s.Cost)}
		if o := s.Objective; o != nil {
			row = append(row, Amount(o.Name, o.Value))
		}
		table = append(table, append(row, excess(Minimized(s).Value, best.Value), briefStatus(s)))
	}
	return table
}

func excess(value, best float64) string {
	switch {
	case value <= best:
		return "0%"
	case best == 0:
		return "-"
	case value >= 10*best:
		return "×" + human.Digits(value/best)
	}
	return "+" + human.Percent(value-best, best)
}

func briefStatus(s *Selection) string {
	text := strings.ReplaceAll(string(s.Status), "_", " ")
	if s.Gap() > lp.DefaultGap && Minimized(s).LowerBound > 0 {
		text += ", gap " + human.Percent(s.Gap(), 1)
	}
	return text
}

// CurveNotes says what is proven of the least amount, and then each warning once.
func CurveNotes(c *Curve) (notes []string) {
	switch least := Amount(c.Resource, c.Least); {
	case c.LeastBound < c.Least*(1-lp.DefaultGap):
		doubt := human.Percent(c.Least-c.LeastBound, c.Least)
		notes = append(notes, fmt.Sprintf("%s is not proven the least: a plan may fit in up to %s less.", least, doubt))
	case c.Least > 0:
		notes = append(notes, fmt.Sprintf("No plan fits in less than %s.", least))
	}
	warnings := slices.Clone(c.Warnings)
	for _, point := range c.Points {
		warnings = append(warnings, point.Plan.Warnings...)
	}
	for _, warning := range warnings {
		if note := "Warning: " + warning; !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	return notes
}
