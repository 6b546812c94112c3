// Package suggest finds the word that a person probably meant.
package suggest

import (
	"fmt"
	"strings"
)

// Hint returns ` (did you mean "x"?)` for the known word nearest to word, or
// "" if none is near.
func Hint(word string, known []string) string {
	if len(word) > 200 {
		return ""
	}
	word = strings.ToLower(word)
	best, least := "", 2+len(word)/4
	for _, k := range known {
		lower, d := strings.ToLower(k), least
		if max(len(k)-len(word), len(word)-len(k)) < least {
			d = distance(word, lower)
		}
		if len(word) > 2 && strings.HasPrefix(lower, word) { // a unit left off
			d = min(d, 1)
		}
		if d < least {
			best, least = k, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" (did you mean %q?)", best)
}

// distance is the Levenshtein distance in bytes.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			change := diagonal
			if a[i] != b[j] {
				change++
			}
			diagonal, row[j+1] = row[j+1], min(change, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
