package spool

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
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

// produce reuses its buffer, and ends with the failure if there is one.
func produce(records []string, failure error) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		var buffer []byte
		for _, record := range records {
			if buffer = append(buffer[:0], record...); !yield(buffer, nil) {
				return
			}
		}
		if failure != nil {
			yield(nil, failure)
		}
	}
}

func spillTo(t *testing.T, dir string) {
	t.Setenv("TMPDIR", dir)
	t.Setenv("TMP", dir)
}

func drain(s *Spool) (got []string, err error) {
	err = s.Read(func(record []byte) bool {
		got = append(got, string(record))
		return true
	})
	return got, err
}

// A join that drains one input in the middle of the other would block a bounded queue for ever.
func TestReadersDrainInAnyOrderWithinTheBudget(t *testing.T) {
	dir := t.TempDir()
	spillTo(t, dir)
	for _, limit := range []int64{0, 300, 1 << 20} {
		budget, want := &Budget{Limit: limit}, records(500)
		s := budget.Fill(produce(want, nil))
		var outer []string
		err := s.Read(func(record []byte) bool {
			if outer = append(outer, string(record)); len(outer)%100 == 1 {
				if inner, err := drain(s); err != nil || !cmp.Equal(want, inner) {
					t.Errorf("limit %d: %v\n%s", limit, err, cmp.Diff(want, inner))
				}
			}
			return len(outer) < 400
		})
		if diff := cmp.Diff(want[:400], outer); diff != "" || err != nil {
			t.Errorf("limit %d: %v\n%s", limit, err, diff)
		}
		if budget.held > limit || (s.fileSize > 0) != (limit < 1<<20) {
			t.Errorf("limit %d: held %d, spilled %d", limit, budget.held, s.fileSize)
		}
		if err := s.Close(); err != nil {
			t.Error(err)
		}
		if left, _ := os.ReadDir(dir); len(left) > 0 || budget.held != 0 {
			t.Errorf("after Close: %d files, %d bytes", len(left), budget.held)
		}
	}
}

func TestEachReaderGetsTheProducersError(t *testing.T) {
	want, failure := records(300), errors.New("the producer failed")
	s := (&Budget{Limit: 500}).Fill(produce(want, failure))
	for range 2 {
		if got, err := drain(s); !cmp.Equal(want, got) || !errors.Is(err, failure) {
			t.Errorf("%v\n%s", err, cmp.Diff(want, got))
		}
	}
	if err := s.Close(); err != nil {
		t.Error(err)
	}
}

func TestAFaultOfTheFileReachesTheReaders(t *testing.T) {
	dir := t.TempDir()
	spillTo(t, filepath.Join(dir, "missing"))
	s := (&Budget{}).Fill(produce(records(1), nil))
	if _, err := drain(s); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("with no folder: %v", err)
	}
	spillTo(t, dir)
	s = (&Budget{}).Fill(produce(records(2), nil))
	if err := s.file.Truncate(s.fileSize - 1); err != nil {
		t.Fatal(err)
	}
	if got, err := drain(s); len(got) != 1 || err == nil {
		t.Errorf("from a truncated file: %q, %v", got, err)
	}
	if err := s.Close(); err != nil {
		t.Error(err)
	}
}
