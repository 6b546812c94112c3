package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/coplan/coplan/internal/jsonfile"
)

// Parse reads YAML or JSON into one kind of tree, which knows its lines.
func Parse(path string, text []byte) ([]Value, error) {
	f := &file{path: path, budget: 1_000_000 + len(text)}
	nodes, fault := f.parse(text)
	if fault != nil {
		fault.File = path
		return nil, fault
	}
	documents := make([]Value, len(nodes))
	for i, node := range nodes {
		documents[i] = Value{file: f, key: "the document"}.at(node)
	}
	return documents, nil
}

func (f *file) parse(text []byte) ([]*yaml.Node, *Error) {
	if !utf8.Valid(text) {
		valid := 0
		for line := range bytes.Lines(text) {
			if !utf8.Valid(line) {
				break
			}
			valid += len(line)
		}
		return nil, faultAt(text, valid, "the text is not UTF-8; save it as UTF-8")
	} else if !jsonStart.Match(text) {
		return parseYAML(text)
	}
	nodes, fault := f.parseJSON(text)
	if fault != nil {
		nodes, fault = f.parseJSON(stringOrLastComma.ReplaceAllFunc(text, blankComma))
	}
	// YAML's flow style starts like JSON.
	if fault != nil && !jsonComment.Match(text) {
		if flow, failed := parseYAML(text); failed == nil {
			return flow, nil
		}
	}
	return nodes, fault
}

func faultAt(text []byte, offset int, message string) *Error {
	line, _ := jsonfile.Place(text, offset)
	return &Error{Line: line, Err: errors.New(message)}
}

// blankComma puts a space for a trailing comma, which keeps all else in its place.
func blankComma(match []byte) []byte {
	if match[0] == ',' {
		return append([]byte(" "), match[1:]...)
	}
	return match
}

var (
	stringOrLastComma = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|,\s*[\]}]`)
	jsonStart         = regexp.MustCompile(`^\s*(\[|\{[^{]|\{$)`)
	// YAML would read these comments as part of a key.
	jsonComment = regexp.MustCompile(`(?m)(^|[\s,{\[])(//|/\*)`)
	yamlLine    = regexp.MustCompile(`^yaml: line (\d+): `)
	tabIndent   = regexp.MustCompile(`(?m)^ *\t`)
)

func parseYAML(text []byte) ([]*yaml.Node, *Error) {
	var nodes []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			return nodes, nil
		} else if err != nil {
			return nil, yamlError(text, err.Error())
		}
		nodes = append(nodes, doc.Content...)
	}
}

func yamlError(text []byte, message string) *Error {
	line := 0
	if m := yamlLine.FindStringSubmatch(message); m != nil {
		line, _ = strconv.Atoi(m[1])
		message = message[len(m[0]):]
	}
	message = "bad YAML: " + strings.TrimPrefix(message, "yaml: ")
	if at := tabIndent.FindIndex(text); at != nil {
		indented, _ := jsonfile.Place(text, at[0])
		message += fmt.Sprintf(" (line %d is indented with a tab, which YAML forbids)", indented)
		return &Error{Line: line, Err: errors.New(message)}
	}
	for _, cause := range [][2]string{
		{"```", "remove the Markdown fences, ```"},
		{"\u00a0", "the file has a no-break space, which YAML does not take for a space"},
		{"\n//", "comments start with #, and JSON has none"},
		{"{{-", "if this is a Helm template, render it first"},
	} {
		if bytes.Contains(append([]byte("\n"), text...), []byte(cause[0])) {
			message += " (" + cause[1] + ")"
			break
		}
	}
	return &Error{Line: line, Err: errors.New(message)}
}

// parseJSON exists because not all JSON is YAML: tabs and some escapes are not.
func (f *file) parseJSON(text []byte) ([]*yaml.Node, *Error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	root := &yaml.Node{}
	open, line := []*yaml.Node{root}, 1
	f.places = map[*yaml.Node]Span{}
	for {
		from := int(decoder.InputOffset())
		token, err := decoder.Token()
		to := int(decoder.InputOffset())
		line += bytes.Count(text[from:to], []byte("\n")) // Asking jsonfile for each would take quadratic time.
		switch {
		case errors.Is(err, io.EOF) && len(open) == 1:
			return root.Content, nil
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			return nil, faultAt(text, to, "bad JSON: the file ends too early")
		case err != nil && bytes.HasPrefix(bytes.TrimLeft(text[to:], ", \t\r\n"), []byte("/")):
			return nil, faultAt(text, to, "bad JSON: JSON has no comments")
		case err != nil:
			return nil, faultAt(text, to, "bad JSON: "+err.Error())
		case token == json.Delim('}'), token == json.Delim(']'):
			open = open[:len(open)-1]
			continue
		}
		node, parent := jsonNode(token, line), open[len(open)-1]
		parent.Content = append(parent.Content, node)
		if node.Kind != yaml.ScalarNode {
			open = append(open, node)
		} else if keys := parent.Content; len(keys) > 1 && keys[len(keys)-2].Value == "expr" && text[to-1] == '"' {
			f.places[node] = Span{from + bytes.IndexByte(text[from:], '"'), to}
		}
	}
}

func jsonNode(token json.Token, line int) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Line: line}
	switch token {
	case json.Delim('{'):
		node.Kind, node.Tag = yaml.MappingNode, "!!map"
	case json.Delim('['):
		node.Kind, node.Tag = yaml.SequenceNode, "!!seq"
	case nil:
		node.Tag = "!!null"
	default:
		node.Value = fmt.Sprint(token)
	}
	return node
}
