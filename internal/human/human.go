// Package human writes values as people read them.
package human

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Plain escapes the characters with which text could drive a terminal, or pass
// for more than one line.
func Plain(text string) string {
	unsafe := func(r rune) bool {
		return unicode.IsControl(r) && r != '\t' || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
	}
	if !strings.ContainsFunc(text, unsafe) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if unsafe(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Span writes a number of ms as people do: 10s, 15m, 1h30m.
func Span(ms int64) string {
	const day = int64(24 * time.Hour / time.Millisecond)
	if ms != 0 && ms%day == 0 {
		return fmt.Sprintf("%dd", ms/day)
	}
	if ms > int64(1<<62/time.Millisecond) {
		return fmt.Sprintf("%dms", ms)
	}
	text := (time.Duration(ms) * time.Millisecond).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// Percent writes part as a share of whole.
func Percent(part, whole float64) string {
	if whole == 0 {
		return "0%"
	}
	return fmt.Sprintf("%.3g%%", 100*part/whole)
}

// Digits writes a number to four digits, but leaves a count whole.
func Digits(x float64) string {
	if x >= 1000 && x < 1e9 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return fmt.Sprintf("%.4g", x)
}

// Bytes writes a size in decimal units.
func Bytes(n float64) string {
	units := []string{"B", "kB", "MB", "GB", "TB", "PB"}
	for len(units) > 1 && n >= 999.95 {
		n, units = n/1000, units[1:]
	}
	return Digits(n) + " " + units[0]
}

// First keeps some number of items, and ends the list with a count of the rest, if there are any.
func First(n int, items []string) []string {
	if len(items) <= n {
		return items
	}
	return append(items[:n:n], fmt.Sprintf("and %d more", len(items)-n))
}

// Names joins the first few names, and counts the rest.
func Names(names []string) string {
	const shown = 5
	if len(names) <= shown+1 {
		return strings.Join(names, ", ")
	}
	return strings.Join(names[:shown], ", ") + " " + First(shown, names)[shown]
}

// Quoted is [Names] for ids, which may hold any character.
func Quoted(ids []string) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = strconv.Quote(id)
	}
	return Names(names)
}

// Count writes a number with its noun, in the plural given if it is not 1.
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
