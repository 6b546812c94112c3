// Package jsonfile says where in a JSON file something is wrong.
package jsonfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"unicode/utf8"
)

// Place is the line and column of a byte, from 1.
func Place(data []byte, offset int) (line, column int) {
	before := data[:min(max(offset, 0), len(data))]
	lineStart := 1 + max(bytes.LastIndexByte(before, '\n'), bytes.LastIndexByte(before, '\r'))
	return 1 + bytes.Count(before, []byte("\n")), 1 + utf8.RuneCount(before[lineStart:])
}

// At puts the place of a byte before an error, as in "3:14: ...". The caller puts the file's name and a colon before that.
func At(data []byte, offset int, err error) error {
	line, column := Place(data, offset)
	return fmt.Errorf("%d:%d: %w", line, column, err)
}

// Unmarshal is json.Unmarshal, with an error as from [Explain].
func Unmarshal[T any](data []byte, value *T) error {
	return Explain(data, 0, json.Unmarshal(data, value))
}

// Explain gives an error of package json its place, and says it in the file's terms and not Go's.
// start is where the value that was being decoded starts. It leaves nil as it is.
func Explain(data []byte, start int, err error) error {
	var syntax *json.SyntaxError
	var wrong *json.UnmarshalTypeError
	switch {
	case err == nil:
		return nil
	case errors.As(err, &syntax), errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		// A decoder's offsets leave out what it has read as tokens, so look again.
		if errors.As(json.Unmarshal(data, new(json.RawMessage)), &syntax) {
			return At(data, int(syntax.Offset)-1, fmt.Errorf("not JSON: %w", syntax))
		}
	case errors.As(err, &wrong):
		return At(data, start+int(wrong.Offset)-1, fmt.Errorf("%sexpected %s, found %s", keys(wrong.Field), kind(wrong.Type), found(wrong.Value)))
	}
	return At(data, start, err)
}

// keys leaves out of a path the names of embedded Go types, which start with a capital.
func keys(field string) string {
	var path []string
	for key := range strings.SplitSeq(field, ".") {
		if key != "" && strings.ToLower(key[:1]) == key[:1] {
			path = append(path, key)
		}
	}
	if path == nil {
		return ""
	}
	return strings.Join(path, ".") + ": "
}

func kind(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		return "an object"
	case reflect.Slice, reflect.Array:
		return "a list"
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Float32, reflect.Float64:
		return "a number"
	}
	return "a whole number"
}

func found(value string) string {
	if word, ok := map[string]string{"array": "a list", "object": "an object", "string": "a string", "bool": "a boolean", "number": "a number"}[value]; ok {
		return word
	}
	return strings.TrimPrefix(value, "number ")
}
