// Package rulefile reads Prometheus rule files and edits them in place, so that
// every byte outside an edit survives: comments, order, quoting and wrappers.
package rulefile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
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

	source    source
	bom, crlf bool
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
	AST   parser.Expr
	Line  int
	// Frozen is set where the expression is shared through a YAML anchor or
	// alias, so that an edit would reach other rules.
	Frozen bool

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
func (g *Group) Every(standard time.Duration) time.Duration {
	if g.Interval > 0 {
		return g.Interval
	}
	return standard
}

// Parse reads UTF-8 text. Documents that hold no rule groups are left alone.
func Parse(path string, text []byte) (*File, error) {
	f := &File{Path: path}
	plain, bom := strings.CutPrefix(string(text), byteOrderMark)
	f.bom = bom
	if n := strings.Count(plain, "\r\n"); n > 0 && 2*n >= strings.Count(plain, "\n") {
		f.crlf, plain = true, strings.ReplaceAll(plain, "\r\n", "\n")
	}
	f.source = newSource(plain)

	lists := 0
	decoder := yaml.NewDecoder(strings.NewReader(plain))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return f, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		for _, list := range groupLists(document.Content[0]) {
			for _, node := range resolve(list).Content {
				if err := f.addGroup(lists, list, node); err != nil {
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
	out := []byte(text)
	if f.crlf {
		out = bytes.ReplaceAll(out, []byte("\n"), []byte("\r\n"))
	}
	if f.bom {
		out = append([]byte(byteOrderMark), out...)
	}
	return out
}

func groupLists(object *yaml.Node) []*yaml.Node {
	if _, spec := field(object, "spec"); spec != nil {
		object = spec
	}
	if _, groups := field(object, "groups"); groups != nil && resolve(groups).Kind == yaml.SequenceNode {
		return []*yaml.Node{groups}
	}
	var lists []*yaml.Node
	if _, items := field(object, "items"); items != nil {
		for _, item := range items.Content {
			lists = append(lists, groupLists(item)...)
		}
	}
	return lists
}

func (f *File) addGroup(index int, list, node *yaml.Node) error {
	var decoded rulefmt.RuleGroup
	if err := node.Decode(&decoded); err != nil {
		return fmt.Errorf("%s:%d: %w", f.Path, node.Line, err)
	}
	g := &Group{
		File: f, List: index, Name: decoded.Name, Interval: time.Duration(decoded.Interval),
		QueryOffset: (*time.Duration)(decoded.QueryOffset), Limit: decoded.Limit, Labels: decoded.Labels, node: node,
	}
	_, g.rules = field(node, "rules")
	if _, tenants := field(node, "source_tenants"); tenants != nil {
		g.Frozen = "it reads other tenants, and so not its own writes"
	}
	if shared(list) || shared(node) || g.rules == nil || shared(g.rules) || len(g.rules.Content) != len(decoded.Rules) {
		g.Frozen = "its rules are shared through a YAML anchor"
	}
	g.Movable = g.Frozen == "" && len(decoded.Rules) > 0 && g.rules.Style&yaml.FlowStyle == 0 && onlyStandardKeys(node)

	for i, spec := range decoded.Rules {
		r := &Rule{Rule: spec, Group: g, Line: node.Line, Frozen: true}
		if g.Frozen == "" {
			r.node = g.rules.Content[i]
			r.key, r.expr = field(r.node, "expr")
			r.Line = r.node.Line
			r.Frozen = shared(r.node) || r.expr == nil || shared(r.expr) || r.expr.Style&yaml.TaggedStyle != 0
		}
		var err error
		if r.AST, err = workload.ParseExpr(spec.Expr); err != nil {
			return fmt.Errorf("%s:%d: rule %q: %w", f.Path, r.Line, r.Name(), err)
		}
		g.Rules = append(g.Rules, r)
	}
	f.Groups = append(f.Groups, g)
	return nil
}

// field finds a key written in the mapping itself, not one merged into it.
func field(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	if mapping.Kind != yaml.MappingNode {
		return nil, nil
	}
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == name {
			return mapping.Content[i], mapping.Content[i+1]
		}
	}
	return nil, nil
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func shared(n *yaml.Node) bool { return n.Kind == yaml.AliasNode || n.Anchor != "" }

// onlyStandardKeys reports whether moving the group's rules would lose nothing:
// it has no setting of another ruler, and no anchor that others may need.
func onlyStandardKeys(group *yaml.Node) bool {
	for i := 0; i < len(group.Content); i += 2 {
		switch group.Content[i].Value {
		case "name", "interval", "query_offset", "limit", "labels", "rules":
		default:
			return false
		}
	}
	return !holdsAnchor(group)
}

func holdsAnchor(n *yaml.Node) bool {
	for _, child := range n.Content {
		if holdsAnchor(child) {
			return true
		}
	}
	return shared(n)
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
