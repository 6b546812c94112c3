package syntax

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Command is something that psql runs itself, such as \set.
type Command struct {
	// Name has its backslash, and Text has the arguments too. The rows of a COPY are named \. after their end.
	Name, Text string
	Offset     int32
}

func (c Command) end() int32 { return c.Offset + int32(len(c.Text)) }

// Is reports whether the command has one of the names, which are apart by spaces.
func (c Command) Is(names string) bool { return slices.Contains(strings.Fields(names), c.Name) }

// quiet reports whether the command only prints, formats or sets a variable, and starts no program.
func (c Command) quiet() bool {
	return !strings.Contains(c.Text, "`") && (c.Is(`\set \unset \pset \timing \x \a \t \f \C \H \T \echo \qecho \warn`) ||
		c.Is(`\o \out`) && !strings.ContainsAny(c.Text, "|:"))
}

// ends reports whether the command ends a statement, as a semicolon does.
func (c Command) ends() bool {
	return c.Is(`\g \gx \gset \gexec \gdesc \crosstabview \watch \r \reset \.`)
}

var (
	// lexeme is as much of psql's scanner as tells a command from a backslash in a string or a comment.
	lexeme = regexp.MustCompile(
		`^(?s:--[^\r\n]*|[eE]'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*"|\$(?:[\pL_][\pL\w]*)?\$|[\pL\w][\pL\w$]*|/\*|\s+|.)`)
	commentMark = regexp.MustCompile(`/\*|\*/`)
	// A command ends with its line or, unless it takes the whole line, at a backslash outside quotes.
	commandText = regexp.MustCompile(`^\\(?:[\\;:]|(?:(?i:copy)\b|!|(?:o|out|gx?|w|write)[ \t]+\|).*|` +
		`(?:'(?:[^'\\\n]|\\.)*'|"[^"\n]*"|` + "`[^`\n]*`" + `|[^\\\n])*)`)
	copyFromStdin = regexp.MustCompile(`(?i)^\\?copy\b.*\bfrom\s+stdin\b`)
	copyRows      = regexp.MustCompile(`^(?s:.*?\n\\\.\r?(?m:$)|.*)`)
)

// findCommands lists psql's commands in a text, and returns the text with spaces in their place.
func findCommands(text string) ([]Command, string) {
	var commands []Command
	var words []string // the statement's first, and all of a COPY
	blanked := []byte(text)
	for at := 0; at < len(text); {
		rest := text[at:]
		if strings.IndexByte(" \t\n(),", rest[0]) >= 0 { // Half of a text is these, and the expression is slow.
			at++
			continue
		}
		c := Command{Text: lexeme.FindString(rest), Offset: int32(at)}
		switch {
		case c.Text == `\`:
			c.Text = strings.TrimSpace(commandText.FindString(rest))
			if c.Name = strings.Fields(c.Text)[0]; copyFromStdin.MatchString(c.Text) {
				c.Text = copyRows.FindString(rest)
			}
		case c.Text == ";" && copyFromStdin.MatchString(strings.Join(words, " ")):
			c.Name, c.Text = `\.`, copyRows.FindString(rest)
		case c.Text == "/*":
			c.Text = rest[:commentLength(rest)]
		case len(c.Text) > 1 && c.Text[0] == '$':
			if body := strings.Index(rest[len(c.Text):], c.Text); body >= 0 {
				c.Text = rest[:body+2*len(c.Text)]
			} else {
				c.Text = rest
			}
		case unicode.IsLetter(rune(c.Text[0])) && (len(words) == 0 || strings.EqualFold(words[0], "copy")):
			words = append(words, c.Text)
		}
		if c.Name != "" {
			commands = append(commands, c)
			copy(blanked[at:], strings.Repeat(" ", len(c.Text)))
		}
		if c.Text == ";" || c.Name != "" && c.ends() {
			words = words[:0]
		}
		at += len(c.Text)
	}
	return commands, string(blanked)
}

// commentLength is that of the comment, with those nested in it, that text starts with.
func commentLength(text string) (length int) {
	for depth := 0; length == 0 || depth > 0; depth++ {
		mark := commentMark.FindStringIndex(text[length:])
		if mark == nil {
			return len(text)
		}
		if length += mark[1]; text[length-1] == '/' {
			depth -= 2
		}
	}
	return length
}
