package syntax

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Form is what a statement does with its query's rows.
type Form int

// The forms.
const (
	// Utility has no query.
	Utility Form = iota
	// Plain returns them.
	Plain
	// Copy returns them as a file.
	Copy
	// Store writes them to a table.
	Store
)

// Form returns the form of a statement.
func (s *Statement) Form() Form {
	switch s.Tree.Node.(type) {
	case *pg.Node_SelectStmt:
		return Plain
	case *pg.Node_CopyStmt:
		return Copy
	case *pg.Node_CreateTableAsStmt, *pg.Node_InsertStmt:
		return Store
	}
	return Utility
}

// Frame is a statement's text around its query.
type Frame struct {
	// Before and After are empty for a plain query.
	Before, After string
	// Query can run by itself.
	Query string
}

// Frame finds the query in a SELECT, CREATE TABLE AS, INSERT or COPY.
func (s *Statement) Frame() (frame Frame, ok bool) {
	head, from, to := 0, 0, len(s.Tokens)
	switch n := s.Tree.Node.(type) {
	case *pg.Node_SelectStmt:
		return Frame{Query: s.Text}, true
	case *pg.Node_CopyStmt:
		from = 2
		to = s.find(from, func(i int) bool { return s.kind(i) == closeParen })
	case *pg.Node_CreateTableAsStmt:
		from = 1 + s.find(0, func(i int) bool { return s.kind(i) == pg.Token_AS })
		if s.kind(to-2) == pg.Token_WITH && s.kind(to-1) == pg.Token_DATA_P {
			to -= 2
		}
	case *pg.Node_InsertStmt:
		head = s.find(0, func(i int) bool { return s.kind(i) == pg.Token_INSERT && s.kind(i+1) == pg.Token_INTO })
		from = s.find(head, s.startsQuery)
		to = s.find(from, func(i int) bool {
			conflict := n.InsertStmt.OnConflictClause != nil && s.Tokens[i].Start == n.InsertStmt.OnConflictClause.Location
			return conflict || s.kind(i) == pg.Token_RETURNING
		})
	default:
		return frame, false
	}
	if from >= to {
		return frame, false
	}
	start, end := s.Tokens[from].Start, s.Tokens[to-1].end()
	if tree, err := parseTree(s.masked()[start:end]); err != nil || tree.Stmts[0].Stmt.GetSelectStmt() == nil {
		return frame, false
	}
	frame = Frame{Before: s.Text[s.Tokens[head].Start:start], Query: s.Text[start:end], After: s.Text[end:]}
	if head > 0 { // WITH ... INSERT
		frame.Query = s.Text[:s.Tokens[head].Start] + "SELECT * FROM (" + frame.Query + ") AS source"
	}
	return frame, true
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

func (s *Statement) startsQuery(i int) bool {
	for s.kind(i) == openParen {
		i++
	}
	return slices.Contains([]pg.Token{pg.Token_SELECT, pg.Token_WITH, pg.Token_TABLE, pg.Token_VALUES}, s.kind(i))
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
