package estimate

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/coplan/coplan/frontends/internal/sql/catalog"
	"github.com/coplan/coplan/frontends/internal/sql/rel"
)

var unitSeconds = map[string]float64{
	"millisecond": 0.001, "ms": 0.001, "second": 1, "sec": 1, "s": 1, "minute": 60, "min": 60, "m": 60, "hour": 3600, "h": 3600,
	"day": secondsPerDay, "d": secondsPerDay, "week": 7 * secondsPerDay, "month": 30.44 * secondsPerDay, "mon": 30.44 * secondsPerDay,
	"quarter": 91.31 * secondsPerDay, "year": 365.25 * secondsPerDay,
}

// value places a constant expression on the line of [catalog.Bound.Number].
func value(x *rel.Expr) (float64, bool) {
	switch {
	case x.Kind == rel.Const:
		return catalog.Bound(x.Name).Number()
	case x.Kind == rel.Cast && x.Type == "interval":
		return intervalSeconds(x)
	case x.Kind == rel.Cast:
		return value(x.Args[0])
	case x.Kind != rel.Operator || len(x.Args) != 2:
		return 0, false
	}
	a, okA := value(x.Args[0])
	b, okB := value(x.Args[1])
	if x.Args[0].Type == "date" && x.Args[1].Type == "int4" {
		b *= secondsPerDay
	}
	v, ok := map[string]float64{"+": a + b, "-": a - b, "*": a * b, "/": a / b}[x.Name]
	return v, ok && okA && okB && !math.IsNaN(v) && !math.IsInf(v, 0)
}

var intervalTerm = regexp.MustCompile(`^\s*(\d{1,12}(?:\.\d+)?)\s*([a-z]*)`)

func intervalSeconds(cast *rel.Expr) (float64, bool) {
	if cast.Args[0].Kind != rel.Const {
		return 0, false
	}
	total := 0.0
	for rest := strings.ToLower(cast.Args[0].Name + " " + cast.Text[1]); strings.TrimSpace(rest) != ""; {
		m := intervalTerm.FindStringSubmatch(rest)
		if m == nil {
			return 0, false
		}
		n, err := strconv.ParseFloat(m[1], 64)
		unit := cmp.Or(unitSeconds[m[2]], unitSeconds[strings.TrimSuffix(m[2], "s")])
		if err != nil || unit == 0 {
			return 0, false
		}
		total, rest = total+n*unit, rest[len(m[0]):]
	}
	return total, true
}

func bounds(x *rel.Expr) (low, high float64, known bool) {
	c := x.Base()
	if c == nil {
		return 0, 0, false
	}
	low, okLow := c.Stats.Min.Number()
	high, okHigh := c.Stats.Max.Number()
	return low, high, okLow && okHigh && high > low && !math.IsInf(high-low, 0)
}

// Recent returns the window, in milliseconds, of a condition like
// "ts >= now() - interval '5 minutes'" on a growing table, and 0 for any other.
func Recent(cond *rel.Expr) int64 {
	if cond.Is("<", "<=") {
		cond = rel.Infix(">=", "bool", cond.Args[1], cond.Args[0])
	}
	if !cond.Is(">", ">=") || !cond.Args[1].Is("-") {
		return 0
	}
	c, now, span := cond.Args[0].Base(), cond.Args[1].Args[0], cond.Args[1].Args[1]
	if c == nil || c.Table.RowsPerSecond == 0 || now.Kind != rel.Call || now.Name != "now" && now.Name != "current_timestamp" {
		return 0
	}
	if seconds, ok := value(span); ok && span.Type == "interval" && seconds > 0 && seconds < 1e10 {
		return int64(math.Round(seconds * 1000))
	}
	return 0
}
