package workload

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/coplan/coplan/frontends/internal/document"
	"github.com/coplan/coplan/internal/human"
	"github.com/coplan/coplan/internal/textfile"
)

// maxLogLine allows for the longest expression, escaped.
const maxLogLine = 1 << 20

// longestSpan keeps a range with a stray date within what a duration holds.
const longestSpan = 100 * 365 * 24 * time.Hour

// glance is how long someone may try a query out.
const glance = 5 * time.Minute

// logEntry is a line of Prometheus's query log.
type logEntry struct {
	Params struct {
		Query      string
		Start, End time.Time
		// Step is in whole seconds.
		Step float64
	}
	// Prometheus 2 writes TS, and Prometheus 3 Time.
	TS, Time  time.Time
	RuleGroup struct{ File, Name string }
}

func parseLogEntry(line []byte) (e logEntry, ok bool) {
	err := json.Unmarshal(line, &e)
	if e.Time.IsZero() {
		e.Time = e.TS
	}
	return e, err == nil && e.Params.Query != "" && !e.Time.IsZero()
}

// isQueryLog looks at two lines, since the first of a log's tail may be cut.
func isQueryLog(text []byte) bool {
	lines := logLines(bytes.NewReader(bytes.TrimSpace(text)))
	for i := 0; i < 2 && lines.Scan(); i++ {
		if _, ok := parseLogEntry(lines.Bytes()); ok {
			return true
		}
	}
	return false
}

// logLines scans lines that end in LF, CRLF or CR.
func logLines(r io.Reader) *bufio.Scanner {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(nil, maxLogLine)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		size, line, err := bufio.ScanLines(data, atEOF)
		// A CR at the end of what has been read may be the start of a CRLF.
		if i := bytes.IndexByte(data[:max(0, cmp.Or(size, len(data))-2)], '\r'); i >= 0 {
			return i + 1, data[:i], nil
		}
		return size, line, err
	})
	return scanner
}

// period is the time from one event to another.
type period struct{ first, last time.Time }

func (p *period) include(t time.Time) {
	if p.first.IsZero() || t.Before(p.first) {
		p.first = t
	}
	if t.After(p.last) {
		p.last = t
	}
}

func (p period) length() time.Duration { return p.last.Sub(p.first) }

// demand sums up requests. Steps counts those after each request's first, and span the time that they cover.
type demand struct{ requests, steps, spanSeconds float64 }

func (d *demand) add(other demand, share float64) {
	d.requests += other.requests * share
	d.steps += other.steps * share
	d.spanSeconds += other.spanSeconds * share
}

// schedule is a rate of requests of the mean size. They come at no fixed times.
func (d demand) schedule(over time.Duration) Schedule {
	s := Schedule{PerSecond: d.requests / over.Seconds()}
	if d.steps > 0 {
		s.Step = max(time.Second, time.Duration(d.spanSeconds/d.steps*float64(time.Second)).Round(time.Second))
		s.Span = s.Step * time.Duration(max(1, math.Round(d.steps/d.requests)))
	}
	return s
}

// logged is one expression of a log, from one rule group or from clients.
type logged struct {
	demand
	text string
	// origin has a Group if it is a rule's.
	origin Origin
	seen   period
}

// queryLog sums up all the logs read.
type queryLog struct {
	// files are the logs among the inputs, which are read last.
	files   []File
	panels  []*panelPattern
	covered period
	queries []*logged
	byText  map[[2]string]*logged
	// dropped counts the rare queries that there was no room for.
	dropped int
}

func (l *loader) readQueryLog(ctx context.Context, path string, r io.Reader) error {
	scanner := logLines(r)
	var line, good, bad int
	for scanner.Scan() && ctx.Err() == nil {
		line++
		if entry, ok := parseLogEntry(scanner.Bytes()); ok {
			good++
			l.log.add(entry, Origin{File: path, Line: line})
		} else if len(bytes.TrimSpace(scanner.Bytes())) > 0 {
			bad++
		}
		if len(l.log.queries) > maxQueries {
			l.log.compact()
		}
	}
	if err := cmp.Or(scanner.Err(), ctx.Err()); err != nil {
		return &document.Error{File: path, Line: line + 1, Err: err}
	}
	if good == 0 {
		return &document.Error{File: path, Err: errors.New("no line is an entry of Prometheus's query log")}
	}
	if bad > 0 {
		l.note("%s: skipped %s of the query log", path,
			human.Count(bad, "line that is no entry", "lines that are no entries"))
	}
	l.w.Files = append(l.w.Files, File{Path: path})
	return nil
}

// compact credits panels with their queries, and leaves at most half of the limit of others: the most frequent.
func (log *queryLog) compact() {
	log.queries = slices.DeleteFunc(log.queries, log.credit)
	slices.SortStableFunc(log.queries, func(a, b *logged) int { return cmp.Compare(b.requests, a.requests) })
	kept := min(len(log.queries), maxQueries/2)
	log.dropped, log.queries = log.dropped+len(log.queries)-kept, log.queries[:kept]
	clear(log.byText)
	for _, q := range log.queries {
		log.byText[[2]string{q.origin.GroupKey, q.text}] = q
	}
}

func (log *queryLog) add(e logEntry, at Origin) {
	if e.RuleGroup.Name != "" {
		at.Group = e.RuleGroup.Name
		at.GroupKey = fmt.Sprintf("%s %q", e.RuleGroup.File, e.RuleGroup.Name)
	}
	key := [2]string{at.GroupKey, e.Params.Query}
	q := log.byText[key]
	if q == nil {
		q = &logged{text: e.Params.Query, origin: at}
		log.byText[key] = q
		log.queries = append(log.queries, q)
	}
	span := min(max(0, e.Params.End.Sub(e.Params.Start)), longestSpan).Seconds()
	q.add(demand{requests: 1, steps: math.Floor(span / max(1, e.Params.Step)), spanSeconds: span}, 1)
	q.seen.include(e.Time)
	log.covered.include(e.Time)
}

// applyQueryLogs gives each panel the schedule that the logs show, and adds the
// logged queries that no file accounts for.
func (l *loader) applyQueryLogs(ctx context.Context) error {
	if len(l.log.files)+len(l.QueryLogs) == 0 {
		return nil
	}
	l.log.panels, l.log.byText = panelPatterns(l.w.Queries), map[[2]string]*logged{}
	for _, f := range l.log.files {
		if err := l.readQueryLog(ctx, f.Path, bytes.NewReader(f.Text)); err != nil {
			return err
		}
	}
	for _, path := range l.QueryLogs {
		f, err := textfile.Open(path)
		if err != nil {
			return err
		}
		if err := errors.Join(l.readQueryLog(ctx, path, f), f.Close()); err != nil {
			return err
		}
	}
	length := l.log.covered.length()
	if length < time.Second {
		return &document.Error{File: l.w.Files[len(l.w.Files)-1].Path,
			Err: errors.New("the log covers less than a second, which gives no frequencies")}
	}
	given := map[string]bool{}
	for _, q := range l.w.Queries {
		if q.IsRule() {
			given[q.Origin.Group] = true
		}
	}
	var rules, invalid int
	for _, q := range l.log.queries {
		switch {
		case q.origin.Group != "" && len(given) > 0:
			if rules++; !given[q.origin.Group] {
				l.w.Mentions = append(l.w.Mentions, Mention{Origin: q.origin, Query: q.text})
			}
		case l.log.credit(q):
		case !l.addLogged(q, length):
			invalid++
		}
	}
	unseen := 0
	for _, p := range l.log.panels {
		p.query.Schedule = p.demand.schedule(length)
		if p.demand.requests == 0 {
			unseen++
		}
	}
	l.w.Assumptions = slices.DeleteFunc(l.w.Assumptions, func(text string) bool { return text == alwaysOpen })
	l.assume("queries go on as in the %s of the log", model.Duration(length.Round(time.Second)))
	if unseen > 0 {
		l.note("%d of %d panel queries are not in the log, and cost nothing", unseen, len(l.log.panels))
	}
	if rules > 0 {
		l.note("the rule files stand for the %s in the log", human.Count(rules, "rule", "rules"))
	}
	if l.log.dropped > 0 {
		l.note("skipped the %d rarest logged queries, to keep within the limit of %d", l.log.dropped, maxQueries)
	}
	if invalid > 0 {
		l.note("skipped %s", human.Count(invalid, "logged query that does not parse", "logged queries that do not parse"))
	}
	return nil
}

// addLogged adds a query of the log's own, and reports whether it parses.
func (l *loader) addLogged(entry *logged, length time.Duration) bool {
	expr, err := ParseExpr(entry.text)
	if err != nil {
		return false
	}
	name := fmt.Sprintf("%s:%d", filepath.Base(entry.origin.File), entry.origin.Line)
	q := &Query{Name: name, Kind: Plain, Origin: entry.origin, Text: entry.text, Expr: expr, Accuracy: l.Accuracy}
	q.Schedule = entry.schedule(length)
	q.Passing = entry.origin.Group == "" && entry.seen.length() <= min(glance, length/2)
	switch {
	case entry.requests == 1:
		q.AdHoc = true
	case entry.origin.Group != "":
		// Rounding gives the rules of a group one interval, however long each took.
		gap := entry.seen.length() / time.Duration(entry.requests-1)
		q.Schedule = Schedule{Every: max(time.Second, gap.Round(time.Second)), Clock: l.clock(entry.origin)}
	}
	l.w.Queries = append(l.w.Queries, q)
	return true
}

// panelPattern matches what Grafana sends for a panel's query, whatever its variables are.
type panelPattern struct {
	query   *Query
	pattern *regexp.Regexp
	// literal is the length of the text outside variables.
	literal int
	demand  demand
}

// panelPatterns lists the most specific first.
func panelPatterns(queries []*Query) (all []*panelPattern) {
	for _, q := range queries {
		if q.Kind != Panel {
			continue
		}
		p := &panelPattern{query: q}
		parts := reference.Split(q.Text, -1)
		for i, part := range parts {
			part = withoutSpace(part)
			p.literal += len(part)
			parts[i] = regexp.QuoteMeta(part)
		}
		p.pattern = regexp.MustCompile("^" + strings.Join(parts, `[^"]*`) + "$")
		all = append(all, p)
	}
	slices.SortStableFunc(all, func(a, b *panelPattern) int { return b.literal - a.literal })
	return all
}

func withoutSpace(text string) string { return strings.Join(strings.Fields(text), "") }

// credit divides a logged query among the most specific panels that match it, and reports whether any do.
func (log *queryLog) credit(q *logged) bool {
	text := withoutSpace(q.text)
	var matching []*panelPattern
	for _, p := range log.panels {
		if q.origin.Group != "" || len(matching) > 0 && p.literal < matching[0].literal {
			break
		}
		if p.pattern.MatchString(text) {
			matching = append(matching, p)
		}
	}
	for _, p := range matching {
		p.demand.add(q.demand, 1/float64(len(matching)))
	}
	return len(matching) > 0
}
