package page

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"strings"

	"github.com/coplan/coplan/internal/atomicfile"
	"github.com/coplan/coplan/memo"
	"github.com/coplan/coplan/report"
)

//go:embed curve.html
var curveMarkup string

// The sides of the plot, within the drawing of curve.html.
const left, right, top, bottom = 90, 730, 20, 350

// WriteCurveFile is [WriteCurve] to a file, which is replaced whole or not at all.
func WriteCurveFile(path string, m *memo.Memo, c *report.Curve) error {
	return atomicfile.Write(path, func(w io.Writer) error { return WriteCurve(w, m, c) })
}

// WriteCurve writes a trade-off as a page with a plot and a table, and no script.
func WriteCurve(w io.Writer, m *memo.Memo, c *report.Curve) error {
	return template.Must(template.New("curve").Parse(curveMarkup)).Execute(w, struct {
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
	Cropped       bool
}

type dot struct {
	X, Y float64
	Text string
}

func newPlot(c *report.Curve) plot {
	points := onScale(c.Points)
	first, last := report.Minimized(points[0].Plan), report.Minimized(points[len(points)-1].Plan)
	used := func(point report.Point) float64 { return point.Plan.Resources[c.Resource] }
	least, most := used(points[0]), used(points[len(points)-1])
	p := plot{X: newAxis(c.Resource, least, most, left, right), Y: newAxis(last.Name, last.LowerBound, first.Value, bottom, top)}
	p.Cropped = len(points) < len(c.Points)
	var steps, bounds strings.Builder
	fmt.Fprintf(&steps, "M%g %g", p.X.at(used(points[0])), p.Y.at(first.Value))
	fmt.Fprintf(&bounds, "M%g %g", p.X.at(least), p.Y.at(first.LowerBound))
	for _, point := range points {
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

// onScale leaves out the first points, where they are so far above the next that the rest would look flat.
func onScale(points []report.Point) []report.Point {
	const cliff = 20
	for len(points) > 2 {
		this, next := report.Minimized(points[0].Plan).Value, report.Minimized(points[1].Plan).Value
		if next == 0 || this < cliff*next {
			break
		}
		points = points[1:]
	}
	return points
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
