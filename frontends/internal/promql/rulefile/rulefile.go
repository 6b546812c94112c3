// Package rulefile reads Prometheus rule files and edits them in place, so that
// every byte outside an edit survives: comments, order, quoting and wrappers.
package rulefile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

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
	// Operator is set in a PrometheusRule, and Namespace is that object's, if it says.
	Operator  bool
	Namespace string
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

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// asYAML respells the strings of JSON whose escapes YAML lacks, such as surrogate
// pairs. Spaces after a string keep all that follows in its place.
func asYAML(text string) string {
	if !json.Valid([]byte(text)) {
		return text
	}
	return jsonString.ReplaceAllStringFunc(text, func(quoted string) string {
		var value string
		if !strings.Contains(quoted, `\`) || json.Unmarshal([]byte(quoted), &value) != nil {
			return quoted
		}
		respelt := strconv.Quote(value)
		return respelt + spaces(max(0, utf8.RuneCountInString(quoted)-utf8.RuneCountInString(respelt)))
	})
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

// groupList is the groups of one document or object.
type groupList struct {
	node *yaml.Node
	// common has what holds of all the groups.
	common Group
	// foreign is set for an object of another kind, whose groups need not be of rules.
	foreign bool
}

const sharedByAnchor = "it is shared through a YAML anchor"

// groupLists finds the groups of a document. Only those of a PrometheusRule, or
// of a plain file's first document, may be edited.
func groupLists(object *yaml.Node, firstDocument bool) (lists []groupList) {
	kind, version := text(object, "kind"), text(object, "apiVersion")
	if _, items := field(object, "items"); items != nil && strings.HasSuffix(kind, "List") {
		for _, item := range resolve(items).Content {
			lists = append(lists, groupLists(item, false)...)
		}
		return lists
	}
	holder := object
	if _, spec := field(object, "spec"); spec != nil {
		holder = spec
	}
	_, groups := field(holder, "groups")
	if groups == nil || resolve(groups).Kind != yaml.SequenceNode {
		return nil
	}
	list := groupList{node: groups}
	switch other := otherKey(holder, "groups"); {
	case kind == "PrometheusRule" && (version == "" || strings.HasPrefix(version, "monitoring.coreos.com/")):
		_, metadata := field(object, "metadata")
		list.common = Group{Operator: true, Namespace: text(metadata, "namespace")}
	case kind != "" || version != "" || holder != object:
		list.foreign = true
		list.common.Frozen = "its document is neither a plain rule file nor prometheus-operator's PrometheusRule"
	case !firstDocument:
		list.common = Group{Unloaded: true, Frozen: "Prometheus loads only the first document of a plain rule file"}
	case other != "":
		list.foreign = true
		list.common.Frozen = fmt.Sprintf("its document has the key %q, which Prometheus's rule files lack", other)
	}
	if shared(object) || shared(holder) || shared(groups) {
		list.common.Frozen = sharedByAnchor
	}
	return []groupList{list}
}

// prometheusKeys are the settings of a group that Prometheus itself knows.
var prometheusKeys = []string{"name", "interval", "query_offset", "limit", "labels", "rules"}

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
	if shared(node) || g.rules == nil || shared(g.rules) || len(g.rules.Content) != len(decoded.Rules) {
		g.Frozen = cmp.Or(g.Frozen, sharedByAnchor)
	}
	// Thanos's key only says what to do if a store is down.
	if key := otherKey(node, append(prometheusKeys, "partial_response_strategy")...); key != "" {
		g.Frozen = cmp.Or(g.Frozen, fmt.Sprintf("its setting %q is for a ruler that may not read its own writes at once", key))
	}
	// Moving the rules must lose no setting, and no anchor that others may need.
	g.Movable = g.Frozen == "" && len(decoded.Rules) > 0 && g.rules.Style&yaml.FlowStyle == 0 &&
		otherKey(node, prometheusKeys...) == "" && !holdsAnchor(node)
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
	}
	return r
}

// field finds a key written in the mapping itself, not one merged into it.
func field(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	if mapping == nil || resolve(mapping).Kind != yaml.MappingNode {
		return nil, nil
	}
	mapping = resolve(mapping)
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == name {
			return mapping.Content[i], mapping.Content[i+1]
		}
	}
	return nil, nil
}

// text is the scalar at a key, or "".
func text(mapping *yaml.Node, name string) string {
	if _, value := field(mapping, name); value != nil {
		return resolve(value).Value
	}
	return ""
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func shared(n *yaml.Node) bool { return n.Kind == yaml.AliasNode || n.Anchor != "" }

// otherKey is the first key of a mapping that is not one of these, or "".
func otherKey(mapping *yaml.Node, known ...string) string {
	for pair := range slices.Chunk(resolve(mapping).Content, 2) {
		if !slices.Contains(known, pair[0].Value) {
			return pair[0].Value
		}
	}
	return ""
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
