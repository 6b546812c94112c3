package workload

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"go.yaml.in/yaml/v3"

	"github.com/coplan/coplan/internal/suggest"
)

// file keeps the first fault found, so that readers need not check each step.
type file struct {
	path string
	err  *Error
	// budget bounds the nodes visited, since aliases can multiply them without end.
	budget int
}

// value is a place in a document. Reading one that is absent gives the zero
// value; reading one of the wrong type also records a fault.
type value struct {
	file *file
	node *yaml.Node
	key  string
	// near is the line of the value, or of its parent if it is absent.
	near  int
	depth int
}

const maxDepth = 100

func (v value) at(node *yaml.Node) value {
	v.node, v.depth = node, v.depth+1
	if node == nil {
		return v
	}
	if v.near = node.Line; node.Kind == yaml.AliasNode {
		v.node = node.Alias
	}
	if v.file.budget--; v.file.budget < 0 || v.depth > maxDepth {
		v.failf("the document nests or repeats itself too much")
		v.node = nil
	}
	return v
}

func (v value) line() int      { return v.near }
func (v value) absent() bool   { return v.node == nil || v.node.ShortTag() == "!!null" }
func (v value) isObject() bool { return v.node != nil && v.node.Kind == yaml.MappingNode }
func (v value) isList() bool   { return v.node != nil && v.node.Kind == yaml.SequenceNode }

func (v value) failf(format string, args ...any) {
	if v.file.err == nil {
		v.file.err = &Error{File: v.file.path, Line: v.near, Err: fmt.Errorf(format, args...)}
	}
}

func (v value) want(what string) {
	if v.absent() || v.node.Kind != yaml.ScalarNode {
		v.failf("%s must be %s", v.key, what)
		return
	}
	v.failf("%s must be %s, not %.60q", v.key, what, v.node.Value)
}

func (v value) required() value {
	if v.absent() {
		v.failf("%s is missing", v.key)
	}
	return v
}

// scalar is the text of a scalar, and "" for anything else.
func (v value) scalar() string {
	if v.absent() || v.node.Kind != yaml.ScalarNode {
		return ""
	}
	return v.node.Value
}

func (v value) text() string {
	if v.isObject() || v.isList() {
		v.want("text (put it in quotes)")
	}
	return v.scalar()
}

func (v value) oneOf(words ...string) string {
	if !v.absent() && !slices.Contains(words, v.scalar()) {
		v.want("one of " + strings.Join(words, ", "))
	}
	return v.scalar()
}

func (v value) boolean() bool {
	word := strings.ToLower(v.scalar())
	yes := word == "true" || word == "yes"
	if !yes && word != "false" && word != "no" && !v.absent() {
		v.want("true or false")
	}
	return yes
}

// maxNumber keeps products of a few numbers finite.
const maxNumber = 1e18

func (v value) number() float64 {
	if v.absent() {
		return 0
	}
	x, err := strconv.ParseFloat(v.scalar(), 64)
	if err != nil || math.IsNaN(x) || x < 0 || x > maxNumber {
		v.want("a number from 0 to 1e18")
		return 0
	}
	return x
}

func (v value) positive() float64 {
	x := v.number()
	if x == 0 && !v.absent() {
		v.want("above 0")
	}
	return x
}

func (v value) fraction() float64 {
	x := v.number()
	if x >= 1 {
		v.want("a fraction below 1, such as 0.05")
	}
	return x
}

// duration reads Prometheus's notation, such as 1h30m.
func (v value) duration() time.Duration {
	if v.absent() {
		return 0
	}
	d, err := model.ParseDuration(v.scalar())
	if err != nil {
		v.want("a duration such as 30s or 1h")
	}
	return time.Duration(d)
}

// millis reads a whole number of milliseconds.
func (v value) millis() time.Duration {
	x := v.number()
	if x != math.Trunc(x) || x > math.MaxInt64/1e6 {
		v.want("a whole number of milliseconds, under 290 years")
		return 0
	}
	return time.Duration(x) * time.Millisecond
}

func (v value) list() []value {
	if !v.isList() {
		if !v.absent() {
			v.want("a list")
		}
		return nil
	}
	items := make([]value, len(v.node.Content))
	v.key = "an item of " + v.key
	for i, node := range v.node.Content {
		items[i] = v.at(node)
	}
	return items
}

// texts reads a list of scalars, or one scalar.
func (v value) texts() []string {
	if !v.isList() && !v.absent() {
		return []string{v.text()}
	}
	var texts []string
	for _, item := range v.list() {
		texts = append(texts, item.text())
	}
	return texts
}

// object is a mapping with its merge keys resolved.
type object struct {
	value
	fields map[string]value
}

func (v value) object() object {
	o := object{v, map[string]value{}}
	if !v.isObject() {
		if !v.absent() {
			v.want("a mapping of keys to values")
		}
		return o
	}
	var merged []value
	for pair := range slices.Chunk(v.node.Content, 2) {
		key, field := v.at(pair[0]), v.at(pair[1])
		field.key = strconv.Quote(key.scalar())
		switch _, twice := o.fields[key.scalar()]; {
		case pair[0].ShortTag() == "!!merge" && field.isList():
			merged = append(merged, field.list()...)
		case pair[0].ShortTag() == "!!merge":
			merged = append(merged, field)
		case twice:
			key.failf("%s is given twice", field.key)
		default:
			o.fields[key.scalar()] = field
		}
	}
	for _, base := range merged {
		for key, field := range base.object().fields {
			if !o.has(key) {
				o.fields[key] = field
			}
		}
	}
	return o
}

func (o object) has(key string) bool {
	_, ok := o.fields[key]
	return ok
}

func (o object) get(key string) value {
	if field, ok := o.fields[key]; ok {
		return field
	}
	return value{file: o.file, key: strconv.Quote(key), near: o.near, depth: o.depth}
}

func (o object) keys() []string { return slices.Sorted(maps.Keys(o.fields)) }

// only refuses other keys, which are likely typos.
func (o object) only(known ...string) object {
	for _, key := range o.keys() {
		if !slices.Contains(known, key) {
			o.fields[key].failf("unknown key %q%s", key, suggest.Hint(key, known))
		}
	}
	return o
}

// version checks the "format" key, where there is one.
func (o object) version(format string) {
	if v := o.get("format"); !v.absent() && v.scalar() != format {
		v.want(strconv.Quote(format))
	}
}
