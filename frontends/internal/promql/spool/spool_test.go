package spool

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func records(n int) []string {
	out := make([]string, n)
	for i := range out {
		out[i] = fmt.Sprintf("%0*d", i%40, i)
	}
	return out
}

func fill(t *testing.T, s *Spool, records []string) {
	t.Helper()
	for _, r := range records {
		if err := s.Write([]byte(r)); err != nil {
			t.Error(err)
		}
	}
}

func drain(ctx context.Context, r *Reader) (got []string, err error) {
	for {
		record, err := r.Next(ctx)
		if err != nil {
			return got, err
		}
		got = append(got, string(record))
	}
}

// A join that drains one input before it touches the other blocks a bounded
// queue for ever. Here one goroutine plays the writer and all readers.
func TestReadersDrainInAnyOrderWithinTheBudget(t *testing.T) {
	for _, limit := range []int64{0, 300, 1 << 20} {
		dir, want := t.TempDir(), records(500)
		budget := NewBudget(limit, dir)
		s := budget.New()
		fill(t, s, want)
		s.Finish(nil)

		readers := []*Reader{s.Reader(), s.Reader(), s.Reader()}
		got := make([][]string, len(readers))
		random := rand.New(rand.NewPCG(1, 2))
		for range 600 {
			i := random.IntN(2)
			if record, err := readers[i].Next(t.Context()); err == nil {
				got[i] = append(got[i], string(record))
			}
		}
		for i := len(readers) - 1; i >= 0; i-- {
			rest, err := drain(t.Context(), readers[i])
			if diff := cmp.Diff(want, append(got[i], rest...)); diff != "" || !errors.Is(err, io.EOF) {
				t.Errorf("limit %d, reader %d: %v\n%s", limit, i, err, diff)
			}
		}
		if peak, spilled := budget.Usage(); peak > limit || (spilled > 0) != (limit < 1<<20) {
			t.Errorf("limit %d: held %d, spilled %d", limit, peak, spilled)
		}
		if err := s.Close(); err != nil {
			t.Error(err)
		}
		if left, _ := os.ReadDir(dir); len(left) > 0 || budget.held != 0 {
			t.Errorf("after Close: %d files, %d bytes", len(left), budget.held)
		}
	}
}

func TestReadersFollowTheWriterAndGetItsError(t *testing.T) {
	want, failure := records(300), errors.New("the producer failed")
	s := NewBudget(500, t.TempDir()).New()
	var wg sync.WaitGroup
	for range 3 {
		wg.Go(func() {
			got, err := drain(t.Context(), s.Reader())
			if diff := cmp.Diff(want, got); diff != "" || !errors.Is(err, failure) {
				t.Errorf("%v\n%s", err, diff)
			}
		})
	}
	fill(t, s, want)
	s.Finish(failure)
	wg.Wait()
	if err := s.Close(); err != nil {
		t.Error(err)
	}
}

func TestAWaitingReaderIsReleased(t *testing.T) {
	s := NewBudget(10, t.TempDir()).New()
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	if _, err := s.Reader().Next(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	go func() { _ = s.Close() }()
	if _, err := s.Reader().Next(t.Context()); !errors.Is(err, ErrClosed) {
		t.Errorf("closed: %v", err)
	}
}

func TestAFailedSpillReachesTheReaders(t *testing.T) {
	s := NewBudget(0, filepath.Join(t.TempDir(), "missing")).New()
	if err := s.Write([]byte("x")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("Write: %v", err)
	}
	if _, err := s.Reader().Next(t.Context()); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("Next: %v", err)
	}
}
