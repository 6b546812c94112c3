package human_test

import (
	"testing"

	"github.com/coplan/coplan/internal/human"
)

func TestSpan(t *testing.T) {
	for ms, want := range map[int64]string{0: "0s", 1500: "1.5s", 900_000: "15m", 5_400_000: "1h30m", 90_000_000: "25h", 604_800_000: "7d"} {
		if got := human.Span(ms); got != want {
			t.Errorf("%d ms: got %s, want %s", ms, got, want)
		}
	}
}
