package cli

import (
	"bufio"
	"encoding/json"
	"io"
)

// WriteJSON writes what --json prints, in every command.
func WriteJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(indenter{w})
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// indenter lays out the compact value of each Write as json.Indent would, with
// one space a level. That function checks the value again and copies it whole,
// which takes most of the time and memory of writing a large plan.
type indenter struct{ w io.Writer }

func (in indenter) Write(value []byte) (int, error) {
	out := bufio.NewWriterSize(in.w, 1<<16)
	margin := []byte("\n")
	done := 0
	insert := func(at int, text []byte) {
		_, _ = out.Write(value[done:at]) // Flush reports a failure
		_, _ = out.Write(text)
		done = at
	}
	for i := 0; i < len(value); i++ {
		switch value[i] {
		case '"':
			i = closingQuote(value, i)
		case ':':
			insert(i+1, []byte(" "))
		case ',':
			insert(i+1, margin)
		case '{', '[':
			if value[i+1] == '}' || value[i+1] == ']' {
				i++
				continue
			}
			margin = append(margin, ' ')
			insert(i+1, margin)
		case '}', ']':
			margin = margin[:len(margin)-1]
			insert(i, margin)
		}
	}
	insert(len(value), nil)
	return len(value), out.Flush()
}

func closingQuote(value []byte, opening int) int {
	i := opening + 1
	for value[i] != '"' {
		if value[i] == '\\' {
			i++
		}
		i++
	}
	return i
}
