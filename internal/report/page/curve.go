package page

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"strings"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/internal/atomicfile"
	"github.com/coplan/coplan/internal/report"
	"github.com/coplan/coplan/memo"
)

//go:embed curve.html
var curveMarkup string

// The sides of the plot, within the drawing of curve.html.
const left, right, top, bottom = 90, 730, 20, 350

// WriteCurveFile is [WriteCurve] to a file, which is replaced whole or not at all.
func WriteCurveFile(path string, m *memo.Memo, c *coplan.Curve) error {
	return atomicfile.Write(path, func(w io.Writer) error { return WriteCurve(w, m, c) })
}

// WriteCurve writes a trade-off as a page with a plot and a table, and no script.
func WriteCurve(w io.Writer, m *memo.Memo, c *coplan.Curve) error {
	t, err := template.New("curve").Parse(curveMarkup)
	if err != nil {
		return err
	}
	return t.Execute(w, struct {
		Title, Policy string
		Style         template.CSS
		Plot          plot
		Table         [][]string
		Notes         []string
	}{
		Title:  cmp.Or(m.Label, "Trade-off"),
		Policy: fmt.Sprintf("default-src 'none'; style-src '%s'", hash(style)),
		Style:  template.CSS(style), Plot: newPlot(c), Table: report.CurveTable(c), Notes: report.CurveNotes(c),
	})
}

// plot is in the drawing's coordinates.
type plot struct {
	X, Y axis
	// Steps is the path of the best plan found within each amount, and Bounds that of what is proven.
	Steps, Bounds string
	Dots          []dot
}

type dot struct {
	X, Y float64
	Text string
}

func newPlot(c *coplan.Curve) plot {
	first, last := report.Minimized(c.Points[0].Plan), report.Minimized(c.Points[len(c.Points)-1].Plan)
	used := func(point coplan.Point) float64 { return point.Plan.Resources[c.Resource] }
	most := used(c.Points[len(c.Points)-1])
	p := plot{X: newAxis(c.Resource, c.Least, most, left, right), Y: newAxis(last.Name, last.LowerBound, first.Value, bottom, top)}
	var steps, bounds strings.Builder
	fmt.Fprintf(&steps, "M%g %g", p.X.at(used(c.Points[0])), p.Y.at(first.Value))
	fmt.Fprintf(&bounds, "M%g %g", p.X.at(c.Least), p.Y.at(first.LowerBound))
	for _, point := range c.Points {
		o := report.Minimized(point.Plan)
		text := report.Amount(c.Resource, used(point)) + ": " + report.Amount(o.Name, o.Value)
		d := dot{p.X.at(used(point)), p.Y.at(o.Value), text}
		p.Dots = append(p.Dots, d)
		// A plan serves every greater amount, and a bound holds for every smaller one.
		end := float64(right)
		if point.Limit != nil {
			end = min(end, p.X.at(*point.Limit))
		}
		fmt.Fprintf(&steps, "H%gV%g", d.X, d.Y)
		fmt.Fprintf(&bounds, "V%gH%g", p.Y.at(o.LowerBound), end)
	}
	fmt.Fprintf(&steps, "H%d", right)
	p.Steps, p.Bounds = steps.String(), bounds.String()
	return p
}

// axis maps the values from low to high onto the coordinates from start to end.
type axis struct {
	Name                  string
	Ticks                 []tick
	low, high, start, end float64
}

type tick struct {
	At   float64
	Text string
}

// newAxis covers two values, with ticks at round numbers.
func newAxis(name string, low, high, start, end float64) axis {
	const ticks = 5
	span := cmp.Or(max(high-low, high/100), 1)
	step := math.Pow(10, math.Ceil(math.Log10(span/ticks)))
	for _, finer := range []float64{step / 2, step / 5} {
		if finer*ticks >= span {
			step = finer
		}
	}
	lowest := math.Floor(low / step)
	highest := max(math.Ceil(high/step), lowest+1)
	a := axis{Name: name, low: lowest * step, high: highest * step, start: start, end: end}
	for k := lowest; k <= highest; k++ {
		a.Ticks = append(a.Ticks, tick{a.at(k * step), report.Amount(name, k*step)})
	}
	return a
}

func (a axis) at(value float64) float64 {
	return math.Round(a.start + (a.end-a.start)*(value-a.low)/(a.high-a.low))
}
