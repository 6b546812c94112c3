package syntax

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// DecodeJSON reads one of the files that go with SQL. An error has its line.
func DecodeJSON[T any](name string, data []byte) (value T, err error) {
	if err = json.Unmarshal(data, &value); err == nil {
		return value, nil
	}
	offset, message := int64(0), err.Error()
	if bad, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset, message = bad.Offset, "not JSON: "+message
	} else if bad, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset, message = bad.Offset, fmt.Sprintf("%q cannot be a JSON %s", bad.Field, bad.Value)
	}
	line := 1 + bytes.Count(data[:min(int(offset), len(data))], []byte("\n"))
	return value, &Error{name, line, message}
}
