// Package syntax parses SQL files with PostgreSQL's own grammar, and keeps what
// the grammar drops: lines, the text of each statement, and its comments.
package syntax

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	pg "github.com/pganalyze/pg_query_go/v6"
	pgquery "github.com/wasilibs/go-pgquery"
	"github.com/wasilibs/go-pgquery/parser"
)

// Error is bad input, with its place. Line is 0 where there is none.
type Error struct {
	File    string
	Line    int
	Message string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %s", e.File, e.Message)
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
}

// File is the text of a SQL file.
type File struct {
	Name       string
	Text       string
	Statements []*Statement
}

// Statement is one statement of a file.
type Statement struct {
	File *File
	Tree *pg.Node
	// Start is the offset of its first word.
	Start int32
	// Text runs from its first word to its last, without the semicolon.
	Text string
	// Settings come from the "coplan:" comments above and inside it.
	Settings []Setting
}

// Line returns the line of a byte offset.
func (f *File) Line(offset int32) int {
	return 1 + strings.Count(f.Text[:min(max(int(offset), 0), len(f.Text))], "\n")
}

// Errorf returns an [Error] at a byte offset.
func (f *File) Errorf(offset int32, format string, args ...any) error {
	return &Error{f.Name, f.Line(offset), fmt.Sprintf(format, args...)}
}

// Parse splits text into statements. Lines that are commands of psql are skipped.
func Parse(name, text string) (f *File, err error) {
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	f = &File{Name: name, Text: text}
	if at := firstBadByte(text); at >= 0 {
		return nil, f.Errorf(int32(at), "byte 0x%02x is not text; save the file as UTF-8", text[at])
	}
	// The parser runs as WebAssembly, and panics when its stack or memory runs out.
	defer func() {
		if recover() != nil {
			f, err = nil, &Error{File: name, Message: "too large or too deeply nested to parse"}
		}
	}()
	tree, err := f.parse()
	if err != nil {
		return nil, err
	}
	scan, err := pgquery.Scan(f.Text)
	if err != nil {
		return nil, &Error{File: name, Message: err.Error()}
	}
	f.split(tree.Stmts, scan.Tokens)
	return f, nil
}

func firstBadByte(text string) int {
	for i, r := range text {
		if r == 0 || r == utf8.RuneError && !strings.HasPrefix(text[i:], "\uFFFD") {
			return i
		}
	}
	return -1
}

// maxCommands bounds how often a file is parsed again after dropping a psql command.
const maxCommands = 200

func (f *File) parse() (*pg.ParseResult, error) {
	for skipped := 0; ; skipped++ {
		tree, err := pgquery.Parse(f.Text)
		if err == nil {
			return tree, nil
		}
		var syntaxErr *parser.Error
		if !errors.As(err, &syntaxErr) {
			return nil, &Error{File: f.Name, Message: "too deeply nested to parse: " + err.Error()}
		}
		at := byteOffset(f.Text, syntaxErr.Cursorpos-1)
		line, _, _ := strings.Cut(f.Text[at:], "\n")
		before := strings.TrimRight(f.Text[:at], " \t")
		command := strings.HasPrefix(line, `\`) && (before == "" || strings.HasSuffix(before, "\n"))
		if !command || !harmless(line) || skipped == maxCommands {
			return nil, f.Errorf(int32(at), "%s", syntaxErr.Message)
		}
		f.Text = f.Text[:at] + f.Text[at+len(line):]
	}
}

// harmless reports whether a psql command neither runs SQL nor chooses which runs.
func harmless(line string) bool {
	switch strings.Fields(line)[0] {
	case `\restrict`, `\unrestrict`, `\connect`, `\c`, `\set`, `\pset`, `\timing`, `\echo`, `\x`, `\encoding`:
		return true
	}
	return false
}

func byteOffset(text string, runes int) int {
	for i := range text {
		if runes <= 0 {
			return i
		}
		runes--
	}
	return len(text)
}

func (f *File) split(stmts []*pg.RawStmt, tokens []*pg.ScanToken) {
	for _, raw := range stmts {
		end := raw.StmtLocation + raw.StmtLen
		if raw.StmtLen == 0 {
			end = int32(len(f.Text))
		}
		s := &Statement{File: f, Tree: raw.Stmt, Start: -1}
		for ; len(tokens) > 0 && tokens[0].Start < end; tokens = tokens[1:] {
			switch t := tokens[0]; {
			case t.Token == pg.Token_SQL_COMMENT || t.Token == pg.Token_C_COMMENT:
				s.Settings = append(s.Settings, f.settings(t.Start, t.End)...)
			case t.Token == pg.Token_ASCII_59 && s.Start < 0:
			default:
				if s.Start < 0 {
					s.Start = t.Start
				}
				s.Text = f.Text[s.Start:tokenEnd(tokens, end)]
			}
		}
		s.Text = strings.TrimSpace(s.Text)
		f.Statements = append(f.Statements, s)
	}
}

// tokenEnd goes by the next token's start, since the scanner misreports where
// Unicode-escaped strings end.
func tokenEnd(tokens []*pg.ScanToken, limit int32) int32 {
	if len(tokens) > 1 {
		return min(tokens[1].Start, limit)
	}
	return limit
}
