package syntax

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Frame is a statement's text around its query.
type Frame struct {
	// Before and After are empty for a plain query.
	Before, After string
	// Query can run by itself.
	Query string
}

// Frame finds the query in a SELECT or a COPY (SELECT ...) TO STDOUT. Its tree is nil for any other statement.
func (s *Statement) Frame() (Frame, *pg.SelectStmt) {
	export := s.Tree.GetCopyStmt()
	if export.GetQuery().GetSelectStmt() == nil || export.Filename != "" {
		return Frame{Query: s.Text}, s.Tree.GetSelectStmt()
	}
	const first = 2 // after COPY (
	last := s.find(first, func(i int) bool { return s.kind(i) == closeParen }) - 1
	start, end := s.Tokens[first].Start, s.Tokens[last].end()
	return Frame{Before: s.Text[:start], Query: s.Text[start:end], After: s.Text[end:]}, export.Query.GetSelectStmt()
}

// find returns the first token from there on that passes, outside the parentheses
// that open on the way, or else the number of tokens.
func (s *Statement) find(from int, passes func(int) bool) int {
	depth := 0
	for i := from; i < len(s.Tokens); i++ {
		switch {
		case depth == 0 && s.kind(i-1) != dot && passes(i):
			return i
		case s.kind(i) == openParen:
			depth++
		case s.kind(i) == closeParen:
			depth--
		}
	}
	return len(s.Tokens)
}

// Subject tells, from its tokens alone, the kind and the dotted name of the first
// relation or function that a statement names. The kind is one of the tokens
// TABLE, VIEW, TYPE_P, ON and FUNCTION; the name is nil if there is none.
func (s *Statement) Subject() (kind pg.Token, name []string) {
	kinds := []pg.Token{pg.Token_TABLE, pg.Token_VIEW, pg.Token_TYPE_P, pg.Token_ON, pg.Token_FUNCTION}
	i := s.find(0, func(i int) bool { return slices.Contains(kinds, s.kind(i)) })
	kind = s.kind(i)
	i = s.find(i+1, func(i int) bool {
		return !slices.Contains([]pg.Token{pg.Token_IF_P, pg.Token_NOT, pg.Token_EXISTS, pg.Token_ONLY}, s.kind(i))
	})
	for ; i < len(s.Tokens); i += 2 {
		text := s.Tokens[i].Text
		if inner, ok := strings.CutPrefix(text, `"`); ok {
			name = append(name, strings.ReplaceAll(strings.TrimSuffix(inner, `"`), `""`, `"`))
		} else {
			name = append(name, strings.ToLower(text))
		}
		if s.kind(i+1) != dot {
			break
		}
	}
	return kind, name
}

// Walk visits a node and, wherever visit returns true, the nodes within it.
func Walk(node proto.Message, visit func(proto.Message) bool) {
	if !visit(node) {
		return
	}
	// Range has no fixed order.
	m := node.ProtoReflect()
	var fields []protoreflect.FieldDescriptor
	m.Range(func(field protoreflect.FieldDescriptor, _ protoreflect.Value) bool {
		if field.Message() != nil {
			fields = append(fields, field)
		}
		return true
	})
	slices.SortFunc(fields, func(a, b protoreflect.FieldDescriptor) int { return a.Index() - b.Index() })
	for _, field := range fields {
		if !field.IsList() {
			Walk(m.Get(field).Message().Interface(), visit)
			continue
		}
		list := m.Get(field).List()
		for i := range list.Len() {
			Walk(list.Get(i).Message().Interface(), visit)
		}
	}
}
