package recording

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/coplan/coplan/frontends/internal/promql/rulefile"
	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

// The rules that only dashboards read go into a file and a group of their own.
const (
	DashboardRules = "coplan-dashboards.rules.yaml"
	dashboardGroup = "coplan-dashboards"
)

// Dashboard is a Grafana dashboard's JSON. It does not change.
type Dashboard struct {
	Path   string
	Text   []byte
	panels []*panel
}

// panel is one query of a dashboard.
type panel struct {
	name, text string
	// from and to are the place of the JSON string.
	from, to int
	// masked has a duration, as long as the variable, for each variable in
	// brackets. root is parsed from it, or is nil if there are other variables
	// outside strings.
	masked string
	root   parser.Expr
	// perSecond counts evaluations, of which a request has steps.
	perSecond, steps float64
}

const variablePattern = `\$\{[^}]*\}|\$[A-Za-z_]\w*|\[\[[\w:]+\]\]`

var (
	variable       = regexp.MustCompile(variablePattern)
	variableWindow = regexp.MustCompile(`\[\s*(` + variablePattern + `)\s*\]`)
)

// newDashboard finds the places of these queries in a dashboard's JSON.
func newDashboard(f workload.File, queries []*workload.Query) (*Dashboard, error) {
	d := &Dashboard{Path: f.Path, Text: f.Text}
	decoder := json.NewDecoder(bytes.NewReader(f.Text))
	for afterKey, end := false, 0; ; end = int(decoder.InputOffset()) {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return d, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: only a dashboard in JSON can be rewritten: %w", f.Path, err)
		}
		text, _ := token.(string)
		raw := f.Text[end:decoder.InputOffset()]
		i := slices.IndexFunc(queries, func(q *workload.Query) bool { return strings.TrimSpace(q.Text) == strings.TrimSpace(text) })
		if afterKey && i >= 0 && bytes.HasPrefix(bytes.TrimSpace(raw), []byte(":")) {
			p := panel{name: queries[i].Name, from: end + bytes.IndexByte(raw, '"'), to: end + len(raw)}
			p.schedule(queries[i].Schedule)
			d.panels = append(d.panels, p.with(text))
		}
		afterKey = text == "expr"
	}
}

func (p *panel) schedule(s workload.Schedule) {
	p.steps, p.perSecond = 1, s.PerSecond+s.Times/3600
	if s.Every > 0 {
		p.perSecond = 1 / s.Every.Seconds()
	}
	if s.Step > 0 {
		p.steps += float64(s.Span / s.Step)
	}
	p.perSecond *= p.steps
}

func (p panel) with(text string) *panel {
	p.text = text
	p.masked = variableWindow.ReplaceAllStringFunc(text, func(window string) string {
		return "[" + strings.Repeat("0", len(window)-len("[5m]")) + "5m]"
	})
	var err error
	if p.root, err = workload.ParseExpr(p.masked); err != nil {
		p.root = nil
	}
	return &p
}

// admits reports whether a site of the panel may be replaced. One with
// variables may only filter a recorded result by them, so it loses its key.
func (p *panel) admits(at *site) bool {
	text := p.text[at.from:at.to]
	// In a range query, @ start() and @ end() are not the instant evaluated.
	if text != p.masked[at.from:at.to] || strings.Contains(text, "@") {
		return false
	}
	if variable.MatchString(text) {
		at.key = ""
		return at.view != nil && !variable.MatchString(at.view.family)
	}
	return true
}

// apply returns the dashboard with new expressions for some panels.
func (d *Dashboard) apply(exprs map[*panel]string) (*Dashboard, error) {
	out := &Dashboard{Path: d.Path}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	done := 0
	for _, p := range d.panels {
		text.Write(d.Text[done:p.from])
		moved, from := *p, text.Len()
		if expr, ok := exprs[p]; !ok {
			text.Write(d.Text[p.from:p.to])
		} else if moved = *p.with(expr); moved.root == nil {
			return nil, fmt.Errorf("%s: panel %q: the rewritten query does not parse: %s", d.Path, p.name, expr)
		} else if err := encoder.Encode(expr); err != nil {
			return nil, err
		} else {
			text.Truncate(text.Len() - len("\n"))
		}
		moved.from, moved.to, done = from, text.Len(), p.to
		out.panels = append(out.panels, &moved)
	}
	out.Text = append(text.Bytes(), d.Text[done:]...)
	return out, nil
}

// Query is a dashboard's query with its variables filled in.
type Query struct {
	Name string
	Expr parser.Expr
	// PerSecond counts its evaluations, each step of a range query as one.
	PerSecond float64
}

// Queries returns those that could be rewritten. A variable with no value
// given is 5m in brackets, and its own name elsewhere.
func (d *Dashboard) Queries(values map[string]string) (all []Query, err error) {
	for _, p := range d.panels {
		if p.root == nil {
			continue
		}
		e, err := workload.ParseExpr(variable.ReplaceAllStringFunc(p.masked, func(v string) string {
			name, _, _ := strings.Cut(strings.Trim(v, "${}[]"), ":")
			if value, ok := values[name]; ok {
				return value
			}
			return name
		}))
		if err != nil {
			return nil, fmt.Errorf("%s: panel %q: %w", d.Path, p.name, err)
		}
		all = append(all, Query{p.name, e, p.perSecond})
	}
	return all, nil
}

// addDashboardRules puts rules into the dashboards' own file, making it if need be.
func (w *rewriter) addDashboardRules(rules []rulefile.Recording) (err error) {
	if len(rules) == 0 {
		return nil
	}
	i := slices.IndexFunc(w.files, func(f *rulefile.File) bool { return baseName(f.Path) == DashboardRules })
	if i < 0 {
		last := rules[len(rules)-1]
		f, err := rulefile.New(DashboardRules, dashboardGroup, last)
		if err != nil {
			return err
		}
		i, w.files, rules = len(w.files), append(w.files, f), rules[:len(rules)-1]
	}
	existing := rulefile.Rules(w.files[i : i+1])
	if len(existing) == 0 || !existing[0].Group.Movable || len(existing[0].Group.Labels) > 0 || existing[0].Group.Limit > 0 {
		return fmt.Errorf("%s: this name is for the rules that dashboards read, in a plain group; rename the file", w.files[i].Path)
	}
	w.files[i], err = w.files[i].Apply(rulefile.Changes{Before: map[*rulefile.Rule][]rulefile.Recording{existing[0]: rules}})
	return err
}
