package tests_test

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/coplan/coplan"
	"github.com/coplan/coplan/memo"
)

// schema is as much of JSON Schema as says what shape a value has. A test of the front ends'
// module validates files, which takes a library that importers should not have to fetch.
type schema struct {
	Ref                  string             `json:"$ref"`
	Defs                 map[string]*schema `json:"$defs"`
	Type                 string
	Required             []string
	Properties           map[string]*schema
	Items                *schema
	AdditionalProperties json.RawMessage
}

var schemaTypes = map[reflect.Kind]string{
	reflect.Bool: "boolean", reflect.Int: "integer", reflect.Int64: "integer", reflect.Float64: "number", reflect.String: "string",
	reflect.Slice: "array", reflect.Array: "array", reflect.Map: "object", reflect.Struct: "object",
}

// schemaWalk compares a schema with a Go type.
type schemaWalk struct {
	t    *testing.T
	root *schema
	// strict is for a memo, whose reader refuses unknown keys and has tags for those that it requires.
	strict bool
}

func (w schemaWalk) compare(path string, s *schema, goType reflect.Type) {
	if goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	if s != nil && s.Ref != "" {
		s = w.root.Defs[strings.TrimPrefix(s.Ref, "#/$defs/")]
	}
	want := schemaTypes[goType.Kind()]
	if goType == reflect.TypeFor[json.RawMessage]() {
		want = ""
	}
	switch {
	case s == nil || s.Type != want:
		w.t.Errorf("%s: the schema has %+v for a %v", path, s, goType)
	case want == "array":
		w.compare(path+"[]", s.Items, goType.Elem())
	case goType.Kind() == reflect.Map:
		var values *schema
		if err := json.Unmarshal(s.AdditionalProperties, &values); err != nil {
			w.t.Errorf("%s: %v", path, err)
		}
		w.compare(path+".*", values, goType.Elem())
	case goType.Kind() == reflect.Struct:
		w.compareFields(path, s, goType)
	}
}

func (w schemaWalk) compareFields(path string, s *schema, goType reflect.Type) {
	left := maps.Clone(s.Properties)
	for _, field := range reflect.VisibleFields(goType) {
		key, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if key == "" {
			continue
		}
		w.compare(path+"."+key, left[key], field.Type)
		delete(left, key)
		required := slices.Contains(s.Required, key)
		if w.strict && required != (field.Tag.Get("read") == "required") || required && options != "" {
			w.t.Errorf("%s.%s: required is %t, but the tag is %s", path, key, required, field.Tag)
		}
	}
	if len(left) > 0 || w.strict != (string(s.AdditionalProperties) == "false") {
		w.t.Errorf("%s: the schema has the further keys %q, and additionalProperties %q", path, slices.Sorted(maps.Keys(left)), s.AdditionalProperties)
	}
}

func TestTheSchemasMatchTheGoTypes(t *testing.T) {
	type memoFile struct {
		Format string `json:"format" read:"required"`
		memo.Memo
	}
	for name, goType := range map[string]reflect.Type{"memo": reflect.TypeFor[memoFile](), "plan": reflect.TypeFor[coplan.Selection]()} {
		root := new(schema)
		if err := json.Unmarshal([]byte(readText(t, "../schemas/"+name+".schema.json")), root); err != nil {
			t.Fatal(err)
		}
		schemaWalk{t, root, name == "memo"}.compare(name, root, goType)
	}
}
