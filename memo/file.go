package memo

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/coplan/coplan/internal/jsonfile"
	"github.com/coplan/coplan/internal/textfile"
)

// ReadFile reads and validates a memo file, which may be gzipped. Every error
// is an [InvalidError].
func ReadFile(path string) (*Memo, error) {
	m, err := readFile(path)
	if err != nil {
		var named *fs.PathError
		if errors.As(err.Err, &named) { // it would say the path a second time
			err.Err = named.Err
		}
		err.File = path
		return nil, err
	}
	return m, nil
}

func readFile(path string) (*Memo, *InvalidError) {
	f, err := os.Open(path)
	if err != nil {
		return nil, invalid("", err)
	}
	defer f.Close() //nolint:errcheck // only read
	return read(f)
}

// Read is [ReadFile] for a stream.
func Read(r io.Reader) (*Memo, error) {
	m, err := read(r)
	if err != nil {
		return nil, err
	}
	return m, nil
}

func read(r io.Reader) (*Memo, *InvalidError) {
	data, err := textfile.ReadAll(r, maxFileBytes)
	if err != nil {
		return nil, invalid("", err)
	}
	return parse(data)
}

func parse(data []byte) (*Memo, *InvalidError) {
	s := scanner{data: data, recent: make([]string, recentStrings)}
	m := s.decode()
	if s.err != nil {
		return nil, s.err
	}
	if _, err := m.validate(onAllThreads()); err != nil {
		err.Line, err.Column = jsonfile.Place(data, locate(data, err.Path))
		return nil, err
	}
	return m, nil
}

// Write writes the memo as indented JSON. The same memo gives the same bytes.
func (m *Memo) Write(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	return encoder.Encode(m)
}

// MarshalJSON gives the memo file, with its "format" key.
func (m Memo) MarshalJSON() ([]byte, error) {
	type fields Memo
	// Other readers of the format expect both lists.
	if m.Groups == nil {
		m.Groups = []Group{}
	}
	if m.Queries == nil {
		m.Queries = []Query{}
	}
	return marshal(struct {
		Format string `json:"format"`
		fields
	}{Format, fields(m)})
}

// UnmarshalJSON is as strict as [Read].
func (m *Memo) UnmarshalJSON(data []byte) error {
	parsed, err := parse(data)
	if err != nil {
		return err
	}
	*m = *parsed
	return nil
}

// MarshalJSON writes no candidates as an empty list.
func (g Group) MarshalJSON() ([]byte, error) {
	type fields Group
	if g.Candidates == nil {
		g.Candidates = []Candidate{}
	}
	return marshal(fields(g))
}

// MarshalJSON writes a range query's span even when it is 0.
func (s Schedule) MarshalJSON() ([]byte, error) {
	type fields Schedule
	if s.StepMS == 0 {
		return marshal(fields(s))
	}
	return marshal(struct {
		fields
		SpanMS int64 `json:"span_ms"`
	}{fields(s), s.SpanMS})
}

// marshal leaves <, > and & in labels as they are.
func marshal[T any](value T) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return out.Bytes(), err
}
