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
)

// Parse reads YAML or JSON into one kind of tree, which knows its lines.
func Parse(path string, text []byte) ([]Value, error) {
	for rest, line := text, 1; !utf8.Valid(text); line++ {
		var head []byte
		if head, rest, _ = bytes.Cut(rest, []byte("\n")); !utf8.Valid(head) {
			return nil, &Error{File: path, Line: line, Err: errors.New("the text is not UTF-8; save it as UTF-8")}
		}
	}
	var nodes []*yaml.Node
	var fault *Error
	if jsonStart.Match(text) {
		// YAML's flow style starts like JSON, and takes comments and trailing commas.
		if nodes, fault = parseJSON(text); fault != nil && !jsonComment.Match(text) {
			if flow, failed := parseYAML(text); failed == nil {
				nodes, fault = flow, nil
			}
		}
	} else {
		nodes, fault = parseYAML(text)
	}
	if fault != nil {
		fault.File = path
		return nil, fault
	}
	f := &file{path: path, budget: 1_000_000 + len(text)}
	documents := make([]Value, len(nodes))
	for i, node := range nodes {
		documents[i] = Value{file: f, key: "the document"}.at(node)
	}
	return documents, nil
}

var (
	jsonStart = regexp.MustCompile(`^\s*(\[|\{[^{]|\{$)`)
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
		message += fmt.Sprintf(" (line %d is indented with a tab, which YAML forbids)", 1+bytes.Count(text[:at[0]], []byte("\n")))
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
func parseJSON(text []byte) ([]*yaml.Node, *Error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	root := &yaml.Node{}
	open, line, counted := []*yaml.Node{root}, 1, int64(0)
	for {
		token, err := decoder.Token()
		line += bytes.Count(text[counted:decoder.InputOffset()], []byte("\n"))
		counted = decoder.InputOffset()
		switch {
		case errors.Is(err, io.EOF) && len(open) == 1:
			return root.Content, nil
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			return nil, &Error{Line: line, Err: errors.New("bad JSON: the file ends too early")}
		case err != nil && bytes.HasPrefix(bytes.TrimLeft(text[counted:], ", \t\r\n"), []byte("/")):
			return nil, &Error{Line: line, Err: errors.New("bad JSON: JSON has no comments")}
		case err != nil:
			return nil, &Error{Line: line, Err: fmt.Errorf("bad JSON: %w", err)}
		case token == json.Delim('}'), token == json.Delim(']'):
			open = open[:len(open)-1]
			continue
		}
		node, parent := jsonNode(token, line), open[len(open)-1]
		parent.Content = append(parent.Content, node)
		if node.Kind != yaml.ScalarNode {
			open = append(open, node)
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
