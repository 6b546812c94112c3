package textfile_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/coplan/coplan/internal/textfile"
)

func TestBytesBecomeText(t *testing.T) {
	for saved, want := range map[string]string{
		"":                      "",
		"a":                     "a",
		"\ufeffa":               "a",
		"\xff\xfea\x00":         "a",
		"\xfe\xff\x00a":         "a",
		"\xff\xfe\x00\xd8a\x00": "\ufffda", // a lone surrogate takes nothing with it
		"caf\xe9":               "caf\xe9", // left for the parser to refuse, with its place
	} {
		got, err := textfile.ReadAll(strings.NewReader(saved), 100)
		if string(got) != want || err != nil {
			t.Errorf("%q: got %q and %v, want %q", saved, got, err, want)
		}
	}
}

func TestLimit(t *testing.T) {
	if _, err := textfile.ReadAll(strings.NewReader("abc"), 2); !errors.Is(err, textfile.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}
