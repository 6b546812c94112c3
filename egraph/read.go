package egraph

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/coplan/coplan/internal/jsonfile"
	"github.com/coplan/coplan/internal/textfile"
)

// maxFileBytes is the limit of a memo file too.
const maxFileBytes = 512 << 20

// Read reads the JSON of egraph-serialize, which may be gzipped. An error starts with
// its line and column. It does not look at the roots, so that they can be replaced.
func Read(r io.Reader) (*Graph, error) {
	data, err := textfile.ReadAll(r, maxFileBytes)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	f := file{data: data, decoder: json.NewDecoder(bytes.NewReader(data))}
	if err := f.read(); err != nil {
		return nil, err
	}
	f.resolveChildren()
	if node, err := f.validate(); node >= 0 {
		return nil, jsonfile.At(data, f.starts[node], err)
	}
	return &f.Graph, nil
}

// file is one being read.
type file struct {
	Graph
	data    []byte
	decoder *json.Decoder
	// By node: where it starts, and its children as the file names them.
	starts   []int
	children [][]name
}

// name is an id: a string, or as e-boost writes it an integer.
type name struct {
	text           string
	given, integer bool
}

func (n *name) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		n.given = true
		return json.Unmarshal(data, &n.text)
	}
	if _, err := strconv.ParseInt(string(data), 10, 64); err != nil {
		return fmt.Errorf("an id is a string or an integer, not %.40s", data)
	}
	*n = name{string(data), true, true}
	return nil
}

// price is a cost, which is infinite where the file has null.
type price float64

func (p *price) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		*p = price(math.Inf(1))
		return nil
	}
	cost, err := strconv.ParseFloat(string(data), 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return fmt.Errorf("a cost is a number or null, not %.40s", data)
	}
	*p = price(cost)
	return nil
}

func (f *file) read() error {
	seen := map[string]bool{}
	err := f.object("an e-graph", func(key string) error {
		switch {
		case seen[key]:
			return f.fail(fmt.Errorf("key %q is given twice", key))
		case key == "nodes":
			seen[key] = true
			return f.object("nodes", f.node)
		case key != "root_eclasses":
			return decode(f, key, new(json.RawMessage))
		}
		seen[key] = true
		var roots []name
		err := decode(f, key, &roots)
		for _, root := range roots {
			f.Roots = append(f.Roots, root.text)
		}
		return err
	})
	if err != nil {
		return err
	}
	if _, err := f.decoder.Token(); err != io.EOF {
		return f.fail(errors.New("there is more after the e-graph"))
	}
	if !seen["nodes"] {
		return invalid{jsonfile.At(f.data, 0, errors.New(`key "nodes" is missing: this is no file of egraph-serialize`))}
	}
	return nil
}

// object calls value with each key of the object that comes next, to read its value.
func (f *file) object(what string, value func(key string) error) error {
	token, err := f.decoder.Token()
	if err == nil && token != json.Delim('{') {
		err = fmt.Errorf("%s must be an object", what)
	}
	for err == nil && f.decoder.More() {
		if token, err = f.decoder.Token(); err == nil {
			key, _ := token.(string) // the decoder has seen to that
			if err := value(key); err != nil {
				return err
			}
		}
	}
	if err == nil {
		_, err = f.decoder.Token()
	}
	return f.fail(err)
}

func (f *file) node(id string) error {
	n := struct {
		Op       string `json:"op"`
		Class    name   `json:"eclass"`
		Children []name `json:"children"`
		Cost     price  `json:"cost"`
		Subsumed bool   `json:"subsumed"`
	}{Cost: 1}
	start := int(f.decoder.InputOffset())
	if err := decode(f, "node "+strconv.Quote(id), &n); err != nil {
		return err
	}
	if !n.Class.given {
		return invalid{jsonfile.At(f.data, start, fmt.Errorf(`node %q: key "eclass" is missing`, id))}
	}
	if n.Subsumed && n.Cost >= 0 {
		n.Cost = price(math.Inf(1))
	}
	f.Nodes = append(f.Nodes, Node{ID: id, Op: n.Op, Class: n.Class.text, Cost: float64(n.Cost)})
	f.starts, f.children = append(f.starts, start), append(f.children, n.Children)
	return nil
}

// decode reads the value that comes next. what names it in an error.
func decode[T any](f *file, what string, value *T) error {
	start := int(f.decoder.InputOffset())
	if err := f.decoder.Decode(value); err != nil {
		return invalid{fmt.Errorf("%w, in %s", jsonfile.Explain(f.data, start, err), what)}
	}
	return nil
}

// fail places an error, unless that is nil, where the decoder is.
func (f *file) fail(err error) error {
	if err == nil {
		return nil
	}
	return invalid{jsonfile.Explain(f.data, int(f.decoder.InputOffset()), err)}
}

// invalid makes an error match ErrInvalid, and leaves its place first in its text.
type invalid struct{ error }

func (invalid) Is(target error) bool { return target == ErrInvalid }

// resolveChildren puts classes for the nodes that stand for them.
func (f *file) resolveChildren() {
	classOf := make(map[string]string, len(f.Nodes))
	for _, n := range f.Nodes {
		classOf[n.ID] = n.Class
	}
	for k, children := range f.children {
		for _, child := range children {
			class, ok := classOf[child.text]
			if !ok || child.integer {
				class = child.text
			}
			f.Nodes[k].Children = append(f.Nodes[k].Children, class)
		}
	}
}
