package workload

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/coplan/coplan/frontends/internal/document"
)

// What Grafana takes from the browser or the viewer, and a file cannot say.
const (
	assumedRefresh    = 5 * time.Minute
	assumedTimeRange  = 6 * time.Hour
	assumedDataPoints = 1000
)

var alwaysOpen = fmt.Sprintf("a dashboard is always open in one browser, with panels %d points wide (--query-log gives real use)",
	assumedDataPoints)

// board is a Grafana dashboard being read.
type board struct {
	*loader
	at        Origin
	vars      map[string]variable
	sources   map[string]string // the type of each data source variable or input
	refresh   time.Duration
	timeRange time.Duration
	// hazard is that of every [Target].
	hazard string
}

func (l *loader) dashboard(doc document.Object, at Origin) {
	l.enter(&at, doc.Get("title").Scalar())
	b := &board{loader: l, at: at, vars: map[string]variable{}, sources: map[string]string{}}
	b.readVariables(doc)
	b.refresh = interval(doc.Get("refresh").Scalar())
	if b.refresh == 0 {
		b.refresh = assumedRefresh
		l.assume("%s has no refresh interval: it is loaded every %v", at.File, model.Duration(assumedRefresh))
	}
	times := doc.Get("time").Object()
	from, okFrom := ago(times.Get("from").Scalar(), false)
	to, okTo := ago(cmp.Or(times.Get("to").Scalar(), "now"), true)
	b.timeRange = from - to
	if !okFrom || !okTo || b.timeRange <= 0 {
		b.timeRange = assumedTimeRange
		l.assume("%s has no time range relative to now: it shows %v", at.File, model.Duration(assumedTimeRange))
	}
	b.panels(doc)
}

func (b *board) panels(parent document.Object) {
	for _, key := range []string{"rows", "panels"} {
		for _, item := range parent.Get(key).List() {
			panel := item.Object()
			b.panel(panel)
			b.panels(panel)
		}
	}
}

func (b *board) panel(panel document.Object) {
	title := cmp.Or(panel.Get("title").Scalar(), "untitled panel")
	targets := panel.Get("targets").List()
	if len(targets) == 0 && panel.Has("libraryPanel") {
		b.note("skipped %s:%d: %q is a library panel, whose queries are not in the file", b.at.File, panel.Line(), title)
	}
	for i, item := range targets {
		target, name := item.Object(), title
		text := target.Get("expr").Scalar()
		if len(targets) > 1 {
			name += " " + cmp.Or(target.Get("refId").Scalar(), strconv.Itoa(i+1))
		}
		switch source := cmp.Or(b.sourceType(target.Get("datasource")), b.sourceType(panel.Get("datasource"))); {
		case panel.Get("type").Scalar() == "row":
		case source != "" && !speaksPromQL.MatchString(source):
			b.accounted[atItsPlace(target.Get("expr"))] = text != "" && selectsOtherData.MatchString(source)
			b.note("skipped %s:%d: %q reads a data source of type %s", b.at.File, item.Line(), name, source)
		case strings.TrimSpace(text) == "":
			b.note("skipped %s:%d: %q has no PromQL expression", b.at.File, item.Line(), name)
		case target.Get("hide").Scalar() == "true":
			b.note("skipped %s:%d: %q is hidden, and is not planned", b.at.File, item.Line(), name)
		default:
			b.target(name, panel, target)
		}
	}
	if repeat := panel.Get("repeat").Scalar(); repeat != "" {
		b.assume("%s: what repeats by $%s is shown once", b.at.File, repeat)
	}
}

var (
	speaksPromQL = regexp.MustCompile(`(?i)prometheus|mimir|thanos|cortex|victoriametrics-(metrics-)?datasource`)
	otherSource  = regexp.MustCompile(`(?i)loki|influx|graphite|elastic|tempo|cloudwatch|postgres|mysql`)
	// aboutMetrics matches names such as "Loki metrics" and "Temporal", which only look like another type's.
	aboutMetrics = regexp.MustCompile(`(?i)prom|metric|tempor`)
)

// sourceType is the type of a data source, or "" if the reference does not tell.
func (b *board) sourceType(v document.Value) string {
	name := v.Scalar()
	if v.IsObject() {
		o := v.Object()
		if kind := o.Get("type").Scalar(); kind != "" && kind != "datasource" && !strings.HasPrefix(kind, "$") {
			return kind
		}
		name = o.Get("uid").Scalar()
	}
	if kind, ok := b.sources[strings.Trim(name, "${}")]; ok {
		return kind
	}
	// Old dashboards give only the name that someone chose.
	if kind := speaksPromQL.FindString(name); kind != "" || aboutMetrics.MatchString(name) {
		return strings.ToLower(kind)
	}
	return strings.ToLower(otherSource.FindString(name))
}

func (b *board) target(name string, panel, target document.Object) {
	setting := func(o document.Object, key string) time.Duration {
		return interval(b.expand(o.Get(key).Scalar(), nil, 0))
	}
	span := cmp.Or(setting(panel, "timeFrom"), b.timeRange)
	points, err := strconv.Atoi(panel.Get("maxDataPoints").Scalar())
	if err != nil || points <= 0 {
		points = assumedDataPoints
	}
	least := cmp.Or(setting(target, "interval"), setting(panel, "interval"))
	step := max(roundStep(span/time.Duration(points)), cmp.Or(least, b.ScrapeInterval))
	if factor, err := strconv.Atoi(target.Get("intervalFactor").Scalar()); err == nil && factor > 1 && factor <= 10 &&
		step < 24*time.Hour {
		step *= time.Duration(factor)
	}
	scrape := cmp.Or(setting(target, "interval"), b.ScrapeInterval)
	rate := max(step+scrape, 4*scrape)
	builtin := map[string]string{
		"__interval": model.Duration(step).String(), "__interval_ms": fmt.Sprint(step.Milliseconds()),
		"__rate_interval": model.Duration(rate).String(), "__rate_interval_ms": fmt.Sprint(rate.Milliseconds()),
		"__range": model.Duration(span).String(), "__range_s": fmt.Sprint(span.Milliseconds() / 1000), "__range_ms": fmt.Sprint(span.Milliseconds()),
		"__auto": model.Duration(max(roundStep(span/30), 10*time.Second)).String(),
	}
	q := &Query{Name: name, Kind: Panel, Origin: b.at, Accuracy: b.Accuracy,
		Schedule: Schedule{Every: b.refresh, Clock: b.clock(b.at)}}
	q.Target = &Target{
		Place:       target.Get("expr").Place(),
		DataSource:  dataSource(panel, target),
		Hazard:      cmp.Or(b.hazard, hazardOf(panel, target)),
		MinInterval: least,
		Expand:      func(text string) string { return b.expand(text, builtin, 0) },
	}
	if target.Get("instant").Scalar() != "true" || target.Get("range").Scalar() == "true" {
		q.Schedule.Step, q.Schedule.Span = step, span
		if points == assumedDataPoints {
			b.assume("%s", alwaysOpen)
		}
	}
	b.add(q, target.Get("expr"), q.Target.Expand(target.Get("expr").Scalar()))
	b.at.Position++
}

// dataSource is the one that a query is sent to. Its own counts only if its panel leaves that open.
func dataSource(panel, target document.Object) string {
	if name := sourceName(panel.Get("datasource")); name != "" && name != "-- Mixed --" {
		return name
	}
	return cmp.Or(sourceName(target.Get("datasource")), "default")
}

// sourceName is how a reference names its data source, or "" if it names none.
func sourceName(v document.Value) string {
	name := v.Scalar()
	if v.IsObject() {
		name = v.Object().Get("uid").Scalar()
	}
	if strings.HasPrefix(name, "$") || strings.HasPrefix(name, "[[") {
		return "$" + strings.Trim(name, "${}[]")
	}
	return name
}

// plainTargetKeys say when a query runs, or how it is edited or shown.
var plainTargetKeys = strings.Fields(`$$hashKey calculatedInterval datasource datasourceErrors disableTextWrap editorMode
	errors expr format fullMetaSearch hide includeNullMetadata instant interval intervalFactor intervalMs key legend
	legendFormat legendLink maxDataPoints metric prometheusLink queryType range refId step target useBackend`)

// displayKeys are the settings of a panel that may refer to a series by its name.
var displayKeys = []string{"aliasColors", "fieldConfig", "options", "seriesOverrides", "transformations"}

// hazardOf names a setting that is not known to leave a query's text to mean what it says.
func hazardOf(panel, target document.Object) string {
	if !panel.Get("alert").Absent() {
		return "a Grafana alert runs on it"
	}
	if own := sourceName(target.Get("datasource")); own != "" && own != dataSource(panel, target) {
		return "a query names another data source than its panel does"
	}
	// Grafana names a series that has no labels after its query.
	text := strings.TrimSpace(target.Get("expr").Scalar())
	for _, key := range displayKeys {
		if strings.Contains(text, "(") && panel.Get(key).Mentions(text) {
			return fmt.Sprintf("its setting %q refers to a query by its text", key)
		}
	}
	for _, key := range target.Keys() {
		v := target.Get(key)
		unset := v.Scalar() == "false" || !v.IsObject() && v.Scalar() == "" && (!v.IsList() || len(v.List()) == 0)
		switch {
		case unset || slices.Contains(plainTargetKeys, key):
		case key == "exemplar":
			return "it shows exemplars, which recorded series lack"
		default:
			return fmt.Sprintf("its setting %q is not known to be safe", key)
		}
	}
	return ""
}

// interval reads a setting such as "30s" or ">1m"; anything else is 0.
func interval(text string) time.Duration {
	d, _ := model.ParseDuration(strings.TrimPrefix(strings.TrimLeft(strings.TrimSpace(text), "<>"), "now-"))
	return time.Duration(d)
}

// roundStep rounds to the nearest of the round steps that Grafana uses.
func roundStep(d time.Duration) time.Duration {
	best := time.Millisecond
	for text := range strings.FieldsSeq("10ms 20ms 50ms 100ms 200ms 500ms 1s 2s 5s 10s 15s 20s 30s 1m 2m 5m 10m 15m 20m 30m 1h 2h 3h 6h 12h 1d 1w 30d 1y") {
		if step := interval(text); (d - step).Abs() < (d - best).Abs() {
			best = step
		}
	}
	return best
}

var relativeTime = regexp.MustCompile(`^now(?:-(\d{1,5})([smhdwMy]))?(?:/([smhdwMy]))?$`)

// ago reads a time such as now-1h or now-1d/d. Rounding moves it by half a unit on average.
func ago(text string, roundUp bool) (time.Duration, bool) {
	m := relativeTime.FindStringSubmatch(text)
	if m == nil {
		return 0, false
	}
	unit := func(letter string) time.Duration {
		if letter == "M" {
			return interval("30d")
		}
		return interval("1" + letter)
	}
	n, _ := strconv.Atoi(m[1])
	rounding := unit(m[3]) / 2
	if roundUp {
		rounding = -rounding
	}
	return time.Duration(n)*unit(m[2]) + rounding, float64(n)*unit(m[2]).Hours() < 100*365*24
}
