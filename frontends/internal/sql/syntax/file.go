// Package syntax parses SQL files with PostgreSQL's own grammar, and keeps what
// the grammar drops: lines, the text of each statement, and its comments.
package syntax

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// File is the text of a SQL file.
type File struct {
	Name       string
	Text       string
	Statements []*Statement
	// Tail is the text after the last statement, and Commands are those in it.
	Tail     string
	Commands []Command
}

// Statement is one statement of a file, or a command of psql that is not quiet.
// Its tokens, and the locations in its tree, count from its start.
type Statement struct {
	File *File
	// Tree is nil for a command, and if the statement cannot be read, where Err says why.
	Tree *pg.Node
	Err  error
	// Start is the offset of its first word.
	Start int32
	// Text runs from its first word to its last, without the semicolon.
	Text   string
	Tokens []Token
	// Lead is the file's text since the last statement, and Source goes on from there through the statement's end.
	Lead, Source string
	// Settings come from the "coplan:" comments above and inside it.
	Settings []Setting
	// Commands are those in Lead, and Psql those in Source.
	Commands, Psql []Command
	// Variables are those of psql in Text.
	Variables []Variable
}

// Token is a word or sign of a statement.
type Token struct {
	Kind  pg.Token
	Start int32
	Text  string
}

// Line returns the line of a byte offset.
func (f *File) Line(offset int32) int {
	return 1 + strings.Count(f.Text[:min(max(int(offset), 0), len(f.Text))], "\n")
}

// Errorf returns an error with the line of a byte offset.
func (f *File) Errorf(offset int32, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", f.Name, f.Line(offset), fmt.Sprintf(format, args...))
}

// Errorf returns an error at a location in the statement, or at its start if that is negative.
func (s *Statement) Errorf(location int32, format string, args ...any) error {
	return s.File.Errorf(s.Start+max(location, 0), format, args...)
}

// Parse divides text into statements as psql does, and parses each by itself.
func Parse(name, text string) (*File, error) {
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	f := &File{Name: name, Text: text}
	if strings.HasPrefix(text, "PGDMP") {
		return nil, fmt.Errorf("%s: this is an archive of pg_dump; pg_restore --schema-only -f - writes it as SQL", name)
	}
	if at := firstBadByte(text); at >= 0 {
		return nil, f.Errorf(int32(at), "byte 0x%02x is not text; save the file as UTF-8", text[at])
	}
	commands, sql := findCommands(text)
	tokens, err := scan(sql)
	if err != nil {
		return nil, f.place(0, sql, err)
	}
	f.split(sql, tokens, commands)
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

// place gives its line to an error in the text that begins at start.
func (f *File) place(start int32, text string, err error) error {
	if bad, ok := errors.AsType[*grammarError](err); ok {
		runes := []rune(text)
		start += int32(len(string(runes[:min(max(bad.cursor-1, 0), len(runes))])))
	}
	hint := ""
	if strings.Contains(text, "\u00a0") {
		hint = "; the text has no-break spaces, which PostgreSQL takes for letters"
	}
	return f.Errorf(start, "%.200s%s", OneLine(err.Error()), hint)
}

// split divides sql, which is the file's text without its commands.
func (f *File) split(sql string, tokens []*pg.ScanToken, commands []Command) {
	s := &Statement{File: f}
	var open nesting
	var taken int32
	finish := func(end int32, terminator string) {
		s.Lead, s.Source = f.Text[taken:s.Start], f.Text[s.Start:end]+terminator
		f.Statements = append(f.Statements, s)
		next := &Statement{File: f}
		if len(s.Tokens) > 0 {
			s.parse(sql)
		} else { // The settings are for the query after the command.
			s.Text, s.Settings, next.Settings = s.Source, nil, s.Settings
		}
		s, open, taken = next, nesting{}, end
	}
	takeCommands := func(before int32) {
		for ; len(commands) > 0 && commands[0].Offset < before; commands = commands[1:] {
			switch c := commands[0]; {
			case len(s.Tokens) > 0:
				if s.Psql = append(s.Psql, c); c.ends() {
					finish(c.end(), "")
				}
			case c.Name == `\\`: // It only ends the command before it.
			case c.quiet():
				s.Commands = append(s.Commands, c)
			default:
				s.Start, s.Psql = c.Offset, []Command{c}
				finish(c.end(), "")
			}
		}
	}
	for i, t := range tokens {
		takeCommands(t.Start)
		// The scanner misreports where Unicode-escaped strings end.
		end := len(sql)
		if i+1 < len(tokens) {
			end = int(tokens[i+1].Start)
		}
		switch {
		case t.Token == pg.Token_SQL_COMMENT || t.Token == pg.Token_C_COMMENT:
			s.Settings = append(s.Settings, f.settings(t.Start, t.End)...)
		case t.Token != semicolon || open.depth > 0:
			if len(s.Tokens) == 0 {
				s.Start = t.Start
			}
			text := strings.TrimRight(sql[t.Start:end], " \t\r\n\f\v")
			s.Tokens = append(s.Tokens, Token{t.Token, t.Start - s.Start, text})
			open.follow(s)
		case len(s.Tokens) > 0:
			finish(t.End, "")
		}
	}
	// psql sends what is left at the end of a file, and another file may follow.
	if takeCommands(int32(len(sql))); s.Psql != nil {
		finish(int32(len(sql)), "\n;")
	} else if len(s.Tokens) > 0 {
		finish(s.Start+s.Tokens[len(s.Tokens)-1].end(), ";")
	}
	f.Tail, f.Commands = f.Text[taken:], s.Commands
}

func (s *Statement) parse(sql string) {
	s.Text = sql[s.Start : s.Start+s.Tokens[len(s.Tokens)-1].end()]
	s.findVariables()
	tree, err := parseTree(s.masked())
	if err != nil && len(s.Variables) > 0 { // The colons may be SQL's own, as in JSON_OBJECT('a':b).
		if plain, plainErr := parseTree(s.Text); plainErr == nil {
			tree, err, s.Variables = plain, nil, nil
		}
	}
	switch {
	case err != nil:
		s.Err = s.File.place(s.Start, s.Text, err)
	case len(tree.Stmts) != 1:
		s.Err = s.Errorf(0, "cannot tell where the statement ends")
	default:
		s.Tree = tree.Stmts[0].Stmt
	}
}

func (t Token) end() int32 { return t.Start + int32(len(t.Text)) }

// The scanner names signs by their codes.
const (
	openParen    = pg.Token_ASCII_40
	closeParen   = pg.Token_ASCII_41
	dot          = pg.Token_ASCII_46
	colon        = pg.Token_ASCII_58
	semicolon    = pg.Token_ASCII_59
	openBracket  = pg.Token_ASCII_91
	closeBracket = pg.Token_ASCII_93
)

// kind is that of the token at i, if there is one.
func (s *Statement) kind(i int) pg.Token {
	if i < 0 || i >= len(s.Tokens) {
		return pg.Token_NUL
	}
	return s.Tokens[i].Kind
}

// StartsWith reports whether the statement starts with one of the words, which are apart by spaces.
func (s *Statement) StartsWith(words string) bool {
	if len(s.Tokens) == 0 {
		return s.Psql[0].Is(words)
	}
	return slices.Contains(strings.Fields(words), strings.ToLower(s.Tokens[0].Text))
}

// nesting follows the two places where a semicolon ends no statement: a rule's
// list of actions, and a function's BEGIN ATOMIC body.
type nesting struct {
	depth        int
	rule, atomic bool
}

func (n *nesting) follow(s *Statement) {
	last := len(s.Tokens) - 1
	before := s.kind(last - 1)
	switch kind := s.kind(last); {
	case s.kind(0) != pg.Token_CREATE || before == dot || before == pg.Token_AS && kind != openParen:
	case kind == pg.Token_RULE && (before == pg.Token_CREATE || before == pg.Token_REPLACE):
		n.rule = true
	case kind == pg.Token_ATOMIC && before == pg.Token_BEGIN_P:
		n.atomic = true
		n.depth++
	case n.rule && kind == openParen, n.atomic && kind == pg.Token_CASE:
		n.depth++
	case n.rule && kind == closeParen, n.atomic && kind == pg.Token_END_P:
		n.depth--
	}
}
