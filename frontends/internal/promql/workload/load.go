package workload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/coplan/coplan/frontends/internal/document"
)

const maxQueries = 50_000

// The intervals of a Prometheus with no configuration, and of Grafana's data source.
const (
	DefaultEvaluationInterval = time.Minute
	DefaultScrapeInterval     = 15 * time.Second
)

// DefaultLookback is how long Prometheus takes a sample to be current.
const DefaultLookback = 5 * time.Minute

// Options fill in what the files leave open. The zero value is the defaults.
type Options struct {
	// EvaluationInterval is for rule groups and queries that name none.
	EvaluationInterval time.Duration
	// ScrapeInterval is for $__rate_interval, and for metrics with no known interval.
	ScrapeInterval time.Duration
	// AssumeAligned puts all rule groups and dashboards on one clock.
	AssumeAligned bool
	// Variables override those of dashboards.
	Variables map[string]string
	// Accuracy is for queries that state none; nil, or no MaxError, means exact.
	Accuracy *Accuracy
	// ErrorKinds are for targets that name no kind. If nil, those of
	// ASAPPlanner's files accept any kind, and all others Relative.
	ErrorKinds []string
	// SkipInvalid leaves bad expressions out instead of failing.
	SkipInvalid bool
	// QueryLogs are the paths of Prometheus's query logs. They may be of any size.
	QueryLogs []string
}

// errUnknown is for a file of no known kind.
var errUnknown = errors.New(`not a rule file ("groups"), PrometheusRule, Grafana dashboard ("panels"), ` +
	`ASAPPlanner workload ("query_workload"), coplan workload ("queries") or query log`)

type loader struct {
	Options
	w *Workload
	// seen holds the files read, so that one named twice counts once.
	seen map[string]bool
	// variables holds the names that some dashboard declares or uses.
	variables map[string]bool
	// groups counts the rule groups and dashboards of each name.
	groups map[string]int
	// file is the one being read, and accounted holds its texts that are no mentions.
	file      File
	accounted map[string]bool
	log       queryLog
}

func newLoader(opts Options) *loader {
	stated := opts.ScrapeInterval > 0
	opts.EvaluationInterval = cmp.Or(opts.EvaluationInterval, DefaultEvaluationInterval)
	opts.ScrapeInterval = cmp.Or(opts.ScrapeInterval, DefaultScrapeInterval)
	return &loader{
		Options: opts, seen: map[string]bool{}, variables: map[string]bool{}, groups: map[string]int{},
		w: &Workload{Facts: Facts{
			ScrapeInterval: opts.ScrapeInterval, ScrapeIntervalStated: stated, EvaluationInterval: opts.EvaluationInterval,
		}},
	}
}

// Load reads files, and the YAML and JSON files under folders. The path "-" is
// standard input. Errors about content are of type [*document.Error].
func Load(ctx context.Context, paths []string, opts Options) (*Workload, error) {
	l := newLoader(opts)
	for _, path := range paths {
		if err := l.walk(ctx, path); err != nil {
			return nil, err
		}
	}
	return l.finish(ctx)
}

// Parse is [Load] for one file that is already in memory, as plain UTF-8.
func Parse(name string, text []byte, opts Options) (*Workload, error) {
	l := newLoader(opts)
	if err := l.parse(name, text); err != nil {
		return nil, err
	}
	return l.finish(context.Background())
}

func (l *loader) walk(ctx context.Context, root string) error {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return l.read(root)
	}
	// The separator makes WalkDir follow a root that is a symbolic link.
	start := filepath.Clean(root) + string(filepath.Separator)
	return filepath.WalkDir(start, func(path string, entry fs.DirEntry, err error) error {
		if err = cmp.Or(err, ctx.Err()); err != nil || path == start {
			return err
		}
		hidden := strings.HasPrefix(entry.Name(), ".")
		if hidden && entry.IsDir() {
			return filepath.SkipDir
		}
		extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
		if hidden || entry.IsDir() || !slices.Contains([]string{"", ".yaml", ".yml", ".json", ".rules"}, extension) {
			return nil
		}
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			l.note("skipped %s: it is not a regular file", path)
			return nil
		}
		return l.readFound(path, extension != "")
	})
}

// ourWords are in every rule, panel and file of a stated format.
var ourWords = regexp.MustCompile(`\b(expr|record|alert|query_workload)["']?\s*:|coplan-`)

// readFound reads a file of a folder, and skips it if it is not meant for us.
// Keys such as "groups", "rows" and "queries" are common, and so are templates.
// A file with no extension may be anything, even a program.
func (l *loader) readFound(path string, hasExtension bool) error {
	l.file = File{}
	queries := len(l.w.Queries) + len(l.w.Invalid)
	err := l.read(path)
	stranger := err != nil && len(l.w.Queries)+len(l.w.Invalid) == queries &&
		(!hasExtension || l.file.Text != nil && !ourWords.Match(l.file.Text))
	if errors.Is(err, errUnknown) || errors.Is(err, errLanguage) || stranger {
		l.note("skipped %v", err)
		if !errors.Is(err, errUnknown) { // Reading stopped at the fault.
			l.findInFile(l.file.Text, Origin{File: path, Line: 1}, 0)
		}
		return nil
	}
	return err
}

func (l *loader) read(path string) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		if target, err = filepath.Abs(target); err == nil && l.seen[target] {
			return nil
		}
		l.seen[target] = true
	}
	text, err := document.ReadText(path)
	if err != nil {
		return err
	}
	return l.parse(path, text)
}

func (l *loader) parse(path string, text []byte) error {
	l.file, l.accounted = File{Path: path, Text: text}, map[string]bool{}
	if isQueryLog(text) {
		l.log.files = append(l.log.files, l.file)
		return nil
	}
	documents, err := document.Parse(path, text)
	if err != nil {
		return err
	}
	var unknown []document.Value
	known, mentions := false, len(l.w.Mentions)
	for i, doc := range documents {
		switch {
		case doc.Absent():
		case l.document(doc, &Origin{File: path, Document: i}):
			known = true
		default:
			unknown = append(unknown, doc)
		}
		l.findMentions(doc, Origin{File: path}, 0)
		if err := doc.Err(); err != nil {
			return err
		}
	}
	switch {
	case known || l.file.Rules || len(l.w.Mentions) > mentions:
	case len(unknown) > 0:
		return &document.Error{File: path, Err: errUnknown}
	default:
		l.note("%s is empty", path)
	}
	for _, doc := range unknown {
		l.note("skipped %s:%d: the document is of no kind that is planned, but any selector in it counts", path, doc.Line())
	}
	l.w.Files = append(l.w.Files, l.file)
	return nil
}

// document reads one document, and reports whether it is of a known kind.
func (l *loader) document(doc document.Value, at *Origin) bool {
	if !doc.IsObject() {
		return false
	}
	o := doc.Lenient().Object() // Grafana takes any JSON.
	// Perses keeps its panels in a mapping.
	isDashboard := o.Has("panels") && !o.Get("panels").IsObject() || o.Get("rows").IsList()
	if !isDashboard {
		o = doc.Object()
	}
	switch kind := o.Get("kind").Scalar(); {
	case strings.HasSuffix(kind, "List") && o.Has("items"):
		known := false
		for _, item := range o.Get("items").List() {
			known = l.document(item, at) || known
		}
		return known
	case kind == "PrometheusRule":
		l.ruleGroups(o.Get("spec").Object().Get("groups"), at)
	case kind != "" && kind != "Dashboard" && o.Has("apiVersion"):
		// Its keys mean what its own kind says. Its rules are not planned, but may read what others write.
		spec := o.Get("spec")
		l.file.Rules = l.file.Rules || spec.IsObject() && holdsRules(spec.Object().Get("groups"))
		return false
	case isPlainRuleFile(o):
		l.ruleGroups(o.Get("groups"), at)
	case o.Has("query_workload"):
		l.asap(o, *at)
	case isDashboard:
		l.dashboard(o, *at)
		at.GroupIndex++
	case o.Get("dashboard").IsObject():
		return l.document(o.Get("dashboard"), at)
	case kind == "Dashboard":
		return l.document(o.Get("spec"), at)
	case o.Has("queries") || o.Get("format").Scalar() == workloadFormat:
		l.native(o, *at)
	case o.Get("format").Scalar() == statsFormat:
		l.w.Facts.Merge(readStats(o))
	default:
		return false
	}
	return true
}

// add parses the expression, which is source with any variables filled in.
func (l *loader) add(q *Query, source document.Value, expression string) {
	q.Origin.Line, q.Text = source.Line(), source.Scalar()
	if len(l.w.Queries)+len(l.w.Invalid) >= maxQueries {
		source.Failf("more than %d queries, which is the limit", maxQueries)
	}
	if source.Err() != nil {
		return
	}
	var err error
	if q.Expr, err = ParseExpr(expression); err != nil {
		if q.Kind == Panel && (strings.Contains(expression, Placeholder) || strings.Contains(expression, "$")) {
			err = fmt.Errorf("%w (if a variable has no value, give it one with --var NAME=VALUE)", err)
		}
		l.w.Invalid = append(l.w.Invalid, &document.Error{File: q.Origin.File, Line: q.Origin.Line, Name: q.Name, Err: err})
		return
	}
	l.w.Queries, l.accounted[q.Text] = append(l.w.Queries, q), true
}

// enter names the rule group or dashboard that is about to be read.
func (l *loader) enter(at *Origin, name string) {
	at.Group = name
	at.GroupKey = fmt.Sprintf("%s %q", filepath.Base(at.File), name)
	l.groups[at.GroupKey]++
	if n := l.groups[at.GroupKey]; n > 1 {
		at.GroupKey += fmt.Sprint("#", n)
	}
}

// clock is that of a rule group or dashboard.
func (l *loader) clock(at Origin) string {
	if l.AssumeAligned {
		return ""
	}
	return at.GroupKey
}

func (l *loader) note(format string, args ...any) {
	l.w.Notes = append(l.w.Notes, fmt.Sprintf(format, args...))
}

func (l *loader) assume(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(l.w.Assumptions, text) {
		l.w.Assumptions = append(l.w.Assumptions, text)
	}
}

// InvalidError lists the expressions that do not parse.
type InvalidError struct{ error }

func (l *loader) finish(ctx context.Context) (*Workload, error) {
	if err := l.applyQueryLogs(ctx); err != nil {
		return nil, err
	}
	if len(l.w.Invalid) > 0 && (!l.SkipInvalid || len(l.w.Queries) == 0) {
		return nil, InvalidError{errors.Join(l.w.Invalid...)}
	}
	if len(l.w.Queries) == 0 {
		return nil, errors.New(strings.Join(append([]string{"found no PromQL query"}, l.w.Notes...), "\n"))
	}
	for _, name := range slices.Sorted(maps.Keys(l.Variables)) {
		if !l.variables[name] {
			l.note("no dashboard has a variable %q", name)
		}
	}
	taken, uses := map[string]bool{}, map[string]int{}
	for _, q := range l.w.Queries {
		for q.ID = q.Name; taken[q.ID]; {
			uses[q.Name]++
			q.ID = fmt.Sprintf("%s#%d", q.Name, uses[q.Name]+1)
		}
		taken[q.ID] = true
		if q.Accuracy != nil && q.Accuracy.MaxError == 0 {
			q.Accuracy = nil
		}
	}
	return l.w, nil
}
