package document

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/coplan/coplan/internal/suggest"
)

// file keeps the first fault found, so that readers need not check each step.
type file struct {
	path string
	err  error
	// budget bounds the nodes visited, since aliases can multiply them without end.
	budget int
	// places has the expressions of a JSON file, which may be edited.
	places map[*yaml.Node]Span
}

// Span is the bytes from From up to To.
type Span struct{ From, To int }

// Value is a place in a document. Reading one that is absent gives the zero
// value; reading one of the wrong type also records a fault.
type Value struct {
	file *file
	node *yaml.Node
	key  string
	// near is the line of the value, or of its parent if it is absent.
	near  int
	depth int
	// lenient is set where a value of the wrong type counts as absent, and a repeated key's last value counts.
	lenient bool
}

const maxDepth = 100

func (v Value) at(node *yaml.Node) Value {
	v.node, v.depth = node, v.depth+1
	if node == nil {
		return v
	}
	if v.near = node.Line; node.Kind == yaml.AliasNode {
		v.node = node.Alias
	}
	if v.file.budget--; v.file.budget < 0 || v.depth > maxDepth {
		v.Failf("the document nests or repeats itself too much")
		v.node = nil
	}
	return v
}

// Path names the file.
func (v Value) Path() string { return v.file.path }

// Lenient is the value, for reading what other programs wrote as loosely as they do.
func (v Value) Lenient() Value {
	v.lenient = true
	return v
}

// Walk visits the value and, unless visit returns false, all within it. An item of a list has the list's key.
func (v Value) Walk(key string, visit func(key string, v Value) bool) {
	if v.node == nil || !visit(key, v.Lenient()) {
		return
	}
	v.file.budget -= len(v.node.Value) / 16 // Aliases can repeat a long text too.
	for i, child := range v.node.Content {
		if v.IsObject() && i%2 == 0 {
			key = child.Value
		} else {
			v.at(child).Walk(key, visit)
		}
	}
}

// Line is that of the value, or of its parent if it is absent.
func (v Value) Line() int { return v.near }

// Place is that of a JSON string under the key "expr", with its quotes, and zero for any other value.
func (v Value) Place() Span { return v.file.places[v.node] }

// Absent reports whether the value is missing or null.
func (v Value) Absent() bool { return v.node == nil || v.node.ShortTag() == "!!null" }

// IsObject reports whether the value is a mapping.
func (v Value) IsObject() bool { return v.node != nil && v.node.Kind == yaml.MappingNode }

// IsList reports whether the value is a sequence.
func (v Value) IsList() bool { return v.node != nil && v.node.Kind == yaml.SequenceNode }

// Err is the first fault found anywhere in the file.
func (v Value) Err() error { return v.file.err }

// Failf records a fault at the value.
func (v Value) Failf(format string, args ...any) {
	if v.file.err == nil {
		v.file.err = &Error{File: v.file.path, Line: v.near, Err: fmt.Errorf(format, args...)}
	}
}

// Want records that the value is not what it must be.
func (v Value) Want(what string) {
	switch {
	case v.lenient:
	case v.Absent() || v.node.Kind != yaml.ScalarNode:
		v.Failf("%s must be %s", v.key, what)
	default:
		v.Failf("%s must be %s, not %.60q", v.key, what, v.node.Value)
	}
}

// Required records a fault if the value is absent.
func (v Value) Required() Value {
	if v.Absent() {
		v.Failf("%s is missing", v.key)
	}
	return v
}

// Scalar is the text of a scalar, and "" for anything else.
func (v Value) Scalar() string {
	if v.Absent() || v.node.Kind != yaml.ScalarNode {
		return ""
	}
	return v.node.Value
}

// Mentions reports whether some key or scalar within the value contains the text.
func (v Value) Mentions(text string) bool {
	var mentions func(*yaml.Node) bool
	mentions = func(n *yaml.Node) bool {
		return strings.Contains(n.Value, text) || slices.ContainsFunc(n.Content, mentions)
	}
	return v.node != nil && mentions(v.node)
}

// Text reads a scalar.
func (v Value) Text() string {
	if v.IsObject() || v.IsList() {
		v.Want("text (put it in quotes)")
	}
	return v.Scalar()
}

// OneOf reads one of the words.
func (v Value) OneOf(words ...string) string {
	if !v.Absent() && !slices.Contains(words, v.Scalar()) {
		v.Want("one of " + strings.Join(words, ", "))
	}
	return v.Scalar()
}

// Boolean reads true, false, yes or no.
func (v Value) Boolean() bool {
	word := strings.ToLower(v.Scalar())
	yes := word == "true" || word == "yes"
	if !yes && word != "false" && word != "no" && !v.Absent() {
		v.Want("true or false")
	}
	return yes
}

// maxNumber keeps products of a few numbers finite.
const maxNumber = 1e18

// Number reads a number that is not negative.
func (v Value) Number() float64 {
	if v.Absent() {
		return 0
	}
	x, err := strconv.ParseFloat(v.Scalar(), 64)
	if err != nil || math.IsNaN(x) || x < 0 || x > maxNumber {
		v.Want("a number from 0 to 1e18")
		return 0
	}
	return x
}

// Positive reads a number above 0.
func (v Value) Positive() float64 {
	x := v.Number()
	if x == 0 && !v.Absent() {
		v.Want("above 0")
	}
	return x
}

// Fraction reads a number from 0 to below 1.
func (v Value) Fraction() float64 {
	x := v.Number()
	if x >= 1 {
		v.Want("a fraction below 1, such as 0.05")
	}
	return x
}

// Millis reads a whole number of milliseconds.
func (v Value) Millis() time.Duration {
	x := v.Number()
	if x != math.Trunc(x) || x > math.MaxInt64/1e6 {
		v.Want("a whole number of milliseconds, under 290 years")
		return 0
	}
	return time.Duration(x) * time.Millisecond
}

// List reads a sequence.
func (v Value) List() []Value {
	if !v.IsList() {
		if !v.Absent() {
			v.Want("a list")
		}
		return nil
	}
	items := make([]Value, len(v.node.Content))
	v.key = "an item of " + v.key
	for i, node := range v.node.Content {
		items[i] = v.at(node)
	}
	return items
}

// Texts reads a list of scalars, or one scalar.
func (v Value) Texts() []string {
	if !v.IsList() && !v.Absent() {
		return []string{v.Text()}
	}
	var texts []string
	for _, item := range v.List() {
		texts = append(texts, item.Text())
	}
	return texts
}

// Object is a mapping with its merge keys resolved.
type Object struct {
	Value
	fields map[string]Value
}

// Object reads a mapping.
func (v Value) Object() Object {
	o := Object{v, map[string]Value{}}
	if !v.IsObject() {
		if !v.Absent() {
			v.Want("a mapping of keys to values")
		}
		return o
	}
	var merged []Value
	for pair := range slices.Chunk(v.node.Content, 2) {
		key, field := v.at(pair[0]), v.at(pair[1])
		field.key = strconv.Quote(key.Scalar())
		switch _, twice := o.fields[key.Scalar()]; {
		case pair[0].ShortTag() == "!!merge" && field.IsList():
			merged = append(merged, field.List()...)
		case pair[0].ShortTag() == "!!merge":
			merged = append(merged, field)
		case twice && !v.lenient:
			key.Failf("%s is given twice", field.key)
		default:
			o.fields[key.Scalar()] = field
		}
	}
	for _, base := range merged {
		for key, field := range base.Object().fields {
			if !o.Has(key) {
				o.fields[key] = field
			}
		}
	}
	return o
}

// Has reports whether the key is given.
func (o Object) Has(key string) bool {
	_, ok := o.fields[key]
	return ok
}

// Get returns the value of a key, which may be absent.
func (o Object) Get(key string) Value {
	if field, ok := o.fields[key]; ok {
		return field
	}
	return Value{file: o.file, key: strconv.Quote(key), near: o.near, depth: o.depth, lenient: o.lenient}
}

// Keys lists the keys, sorted.
func (o Object) Keys() []string { return slices.Sorted(maps.Keys(o.fields)) }

// Only refuses other keys, which are likely typos.
func (o Object) Only(known ...string) Object {
	for _, key := range o.Keys() {
		if !slices.Contains(known, key) {
			o.fields[key].Failf("unknown key %q%s", key, suggest.Hint(key, known))
		}
	}
	return o
}

// Others lists the keys that are not known, and refuses those that look like typos.
func (o Object) Others(known ...string) []string {
	others := slices.DeleteFunc(o.Keys(), func(key string) bool { return slices.Contains(known, key) })
	for _, key := range others {
		if hint := suggest.Hint(key, known); hint != "" {
			o.fields[key].Failf("unknown key %q%s", key, hint)
		}
	}
	return others
}

// Version checks the "format" key, where there is one.
func (o Object) Version(format string) {
	if v := o.Get("format"); !v.Absent() && v.Scalar() != format {
		v.Want(strconv.Quote(format))
	}
}

// Numbers maps the keys of a mapping to their places.
type Numbers map[string]*float64

// Read stores the numbers that are given, and refuses other keys.
func (n Numbers) Read(o Object) {
	for _, key := range o.Only(slices.Sorted(maps.Keys(n))...).Keys() {
		if place := n[key]; place != nil {
			*place = o.Get(key).Required().Number()
		}
	}
}
