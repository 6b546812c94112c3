// Package document reads YAML and JSON files into one kind of tree, whose faults name their file and line.
package document

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/coplan/coplan/internal/textfile"
)

const maxFileBytes = 64 << 20

// Error is a fault at one place in a file.
type Error struct {
	File string
	// Line is 0 if the fault has none.
	Line int
	// Name is that of the rule, panel or query, if any.
	Name string
	Err  error
}

func (e *Error) Error() string {
	place := e.File
	if e.Line > 0 {
		place = fmt.Sprintf("%s:%d", e.File, e.Line)
	}
	if e.Name != "" {
		return fmt.Sprintf("%s: %q: %v", place, e.Name, e.Err)
	}
	return fmt.Sprintf("%s: %v", place, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// ReadText reads a file as UTF-8. The path "-" is standard input.
func ReadText(path string) ([]byte, error) {
	f := os.Stdin
	if path != "-" {
		var err error
		if f, err = os.Open(path); err != nil {
			return nil, &Error{File: path, Err: errors.Unwrap(err)}
		}
		defer func() { _ = f.Close() }()
	}
	text, err := textfile.ReadAll(f, maxFileBytes)
	if err != nil {
		return nil, &Error{File: path, Err: err}
	}
	return text, nil
}

// ReadOne reads a file of one mapping.
func ReadOne(path string) (Object, error) {
	text, err := ReadText(path)
	if err != nil {
		return Object{}, err
	}
	documents, err := Parse(path, text)
	if err != nil {
		return Object{}, err
	}
	documents = slices.DeleteFunc(documents, Value.Absent)
	if len(documents) != 1 {
		return Object{}, &Error{File: path, Err: errors.New("the file must hold exactly one document")}
	}
	return documents[0].Object(), nil
}
