// Package rulefile reads Prometheus rule files and edits them in place, so that
// every byte outside an edit survives: comments, order, quoting and wrappers.
package rulefile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/prometheus/model/rulefmt"
	"github.com/prometheus/prometheus/promql/parser"
	"go.yaml.in/yaml/v3"

	"github.com/coplan/coplan/frontends/internal/promql/workload"
)

const byteOrderMark = "\ufeff"

// File is a rule file: plain, a PrometheusRule, a List of them, or several such
// YAML documents. It does not change; edits give a new File.
type File struct {
	Path   string
	Groups []*Group
	// Invalid is set if some expression does not parse.
	Invalid bool

	source source
	// mark is the byte order mark, if any, and lineEnd what stands for "\n" in the file.
	mark, lineEnd string
}

// Group is a rule group.
type Group struct {
	File *File
	// List numbers the file's lists of groups, one for each document or object.
	List int
	Name string
	// Interval is 0 where the group gives none.
	Interval time.Duration
	// QueryOffset is nil where the group gives none.
	QueryOffset *time.Duration
	Limit       int
	Labels      map[string]string
	Rules       []*Rule
	// ForeignKey is a setting in its document that Prometheus would refuse, or "".
	ForeignKey string
	// Operator is set in a PrometheusRule. Namespace and ObjectLabels are that object's, if it says.
	Operator     bool
	Namespace    string
	ObjectLabels map[string]string
	// Unloaded is set where Prometheus would never run the group.
	Unloaded bool
	// Frozen says why the group cannot be edited, or is "".
	Frozen string
	// Movable reports whether [File.Merge] can take the group.
	Movable bool

	node, rules *yaml.Node
}

// Rule is a recording or alerting rule.
type Rule struct {
	rulefmt.Rule
	Group *Group
	// AST gives no series if the expression is Invalid.
	AST     parser.Expr
	Invalid bool
	Line    int
	// Frozen says why the expression cannot be edited, or is "".
	Frozen string

	node, key, expr *yaml.Node
}

// Name is the name of the recorded series or of the alert.
func (r *Rule) Name() string { return r.Record + r.Alert }

// AllLabels are the labels that the rule sets, its group's included.
func (r *Rule) AllLabels() map[string]string {
	all := map[string]string{}
	maps.Copy(all, r.Group.Labels)
	maps.Copy(all, r.Labels)
	return all
}

// Every is the group's interval, given the server's default.
func (g *Group) Every(standard time.Duration) time.Duration { return cmp.Or(g.Interval, standard) }

// Parse reads UTF-8 text. Documents that hold no rule groups are left alone.
func Parse(path string, text []byte) (*File, error) {
	plain := strings.TrimPrefix(string(text), byteOrderMark)
	f := &File{Path: path, mark: string(text[:len(text)-len(plain)]), lineEnd: "\n"}
	if feeds := strings.Count(plain, "\n"); feeds == 0 && strings.Contains(plain, "\r") {
		f.lineEnd = "\r"
	} else if feeds > 0 && 2*strings.Count(plain, "\r\n") >= feeds {
		f.lineEnd = "\r\n"
	}
	plain = strings.ReplaceAll(plain, f.lineEnd, "\n")
	f.source = newSource(plain)

	lists := 0
	decoder := yaml.NewDecoder(strings.NewReader(asYAML(plain)))
	for first := true; ; first = false {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return f, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		for _, list := range groupLists(document.Content[0], first) {
			for _, node := range resolve(list.node).Content {
				if err := f.addGroup(lists, list, node); err != nil && !list.foreign {
					return nil, err
				}
			}
			lists++
		}
	}
}

// Bytes is the file's text, with the byte order mark and line ends it came with.
func (f *File) Bytes() []byte { return f.encode(f.source.text) }

func (f *File) encode(text string) []byte {
	return []byte(f.mark + strings.ReplaceAll(text, "\n", f.lineEnd))
}

// nothing stands for an expression that does not parse.
var nothing, _ = workload.ParseExpr("vector(0) > 1")

func (f *File) addGroup(index int, list groupList, node *yaml.Node) error {
	var decoded rulefmt.RuleGroup
	if err := node.Decode(&decoded); err != nil {
		return fmt.Errorf("%s:%d: %w", f.Path, node.Line, err)
	}
	if list.foreign && !slices.ContainsFunc(decoded.Rules, func(r rulefmt.Rule) bool { return r.Record+r.Alert != "" }) {
		return nil
	}
	g := &list.common
	g.File, g.List, g.node = f, index, node
	g.Name, g.Limit, g.Labels = decoded.Name, decoded.Limit, decoded.Labels
	g.Interval = time.Duration(decoded.Interval)
	g.QueryOffset = (*time.Duration)(decoded.QueryOffset)
	_, g.rules = field(node, "rules")
	merged, _ := field(node, "<<")
	ownsRules := g.rules != nil && !shared(g.rules) && len(g.rules.Content) == len(decoded.Rules)
	if merged != nil || shared(node) || !ownsRules && len(decoded.Rules) > 0 {
		g.Frozen = cmp.Or(g.Frozen, sharedByAnchor)
	}
	// Moving the rules must lose no setting, and no anchor that others may need.
	g.Movable = g.Frozen == "" && len(decoded.Rules) > 0 && g.rules.Style&yaml.FlowStyle == 0 &&
		g.ForeignKey == "" && !holdsAnchor(node)
	for i, spec := range decoded.Rules {
		g.Rules = append(g.Rules, g.newRule(i, spec))
	}
	f.Groups = append(f.Groups, g)
	return nil
}

func (g *Group) newRule(index int, spec rulefmt.Rule) *Rule {
	r := &Rule{Rule: spec, Group: g, Line: g.node.Line, Frozen: g.Frozen}
	if g.rules != nil && index < len(g.rules.Content) {
		r.node = g.rules.Content[index]
		r.key, r.expr = field(r.node, "expr")
		r.Line = r.node.Line
	}
	if r.Frozen == "" && (shared(r.node) || r.expr == nil || shared(r.expr) || r.expr.Style&yaml.TaggedStyle != 0) {
		r.Frozen = "its expression has a YAML anchor or tag"
	}
	var err error
	if r.AST, err = workload.ParseExpr(spec.Expr); err != nil {
		r.AST, r.Invalid, r.Frozen = nothing, true, "it does not parse"
		g.File.Invalid = true
	}
	return r
}

// Rules lists the rules of some files, in order.
func Rules(files []*File) (all []*Rule) {
	for _, f := range files {
		for _, g := range f.Groups {
			all = append(all, g.Rules...)
		}
	}
	return all
}
