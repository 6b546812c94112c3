// Package spool hands one producer's records to several readers.
//
// The writer never waits for a reader: what does not fit in memory goes to a
// temporary file. So readers may drain a spool in any order, or not at all,
// without deadlock, and the producer runs once.
package spool

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
)

// ErrClosed is returned by a spool that has been closed or finished.
var ErrClosed = errors.New("spool is closed")

// lengthBytes is the size of the length that precedes each record.
const lengthBytes = 4

// Budget is the memory that some spools may hold between them.
type Budget struct {
	dir   string
	limit int64

	mu                  sync.Mutex
	held, peak, spilled int64
}

// NewBudget allows limit bytes. The rest goes to files in dir, or in the
// system's temporary folder if dir is "".
func NewBudget(limit int64, dir string) *Budget { return &Budget{dir: dir, limit: limit} }

// Usage returns the most bytes held in memory at once, and all bytes spilled.
func (b *Budget) Usage() (peak, spilled int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.peak, b.spilled
}

// take accounts for n bytes, and reports whether they stay in memory.
func (b *Budget) take(n int64, wanted bool) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !wanted || b.held+n > b.limit {
		b.spilled += n
		return false
	}
	b.held += n
	b.peak = max(b.peak, b.held)
	return true
}

func (b *Budget) release(n int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.held -= n
}

// Spool is a sequence of records: the first in memory, the rest in a file. It
// is safe for concurrent use.
type Spool struct {
	budget *Budget

	mu       sync.Mutex
	memory   [][]byte
	held     int64
	file     *os.File
	fileSize int64
	// end is io.EOF or the producer's error, once it has finished.
	end    error
	closed bool
	// changed is closed when a waiting reader should look again.
	changed chan struct{}
}

// New returns an empty spool, which must be closed.
func (b *Budget) New() *Spool { return &Spool{budget: b} }

// Write appends a copy of the record.
func (s *Spool) Write(record []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.end != nil || s.closed {
		return ErrClosed
	}
	defer s.wake()
	size := int64(lengthBytes + len(record))
	if s.budget.take(size, s.file == nil) {
		s.memory = append(s.memory, append([]byte(nil), record...))
		s.held += size
		return nil
	}
	if err := s.spill(record); err != nil {
		s.end = fmt.Errorf("spilling a shared result to disk: %w", err)
		return s.end
	}
	s.fileSize += size
	return nil
}

func (s *Spool) spill(record []byte) (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp(s.budget.dir, "coplan-spool-"); err != nil {
			return err
		}
	}
	framed := binary.LittleEndian.AppendUint32(make([]byte, 0, lengthBytes+len(record)), uint32(len(record)))
	_, err = s.file.Write(append(framed, record...))
	return err
}

// Finish ends the records. After the last, readers get err, or io.EOF if it is nil.
func (s *Spool) Finish(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.end == nil {
		if s.end = err; err == nil {
			s.end = io.EOF
		}
	}
	s.wake()
}

// Close frees the memory and the file. Readers get [ErrClosed] from then on.
func (s *Spool) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil
	}
	s.closed, s.memory = true, nil
	s.budget.release(s.held)
	s.wake()
	if s.file == nil {
		return nil
	}
	return errors.Join(s.file.Close(), os.Remove(s.file.Name()))
}

func (s *Spool) wake() {
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
}

// Reader reads every record from the first, for one goroutine.
type Reader struct {
	spool  *Spool
	index  int
	offset int64
}

// Reader returns a new reader.
func (s *Spool) Reader() *Reader { return &Reader{spool: s} }

// Next returns the next record, which must not be changed, waiting for the
// writer if need be.
func (r *Reader) Next(ctx context.Context) ([]byte, error) {
	for {
		record, wait, err := r.poll()
		if wait == nil {
			return record, err
		}
		select {
		case <-wait:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (r *Reader) poll() (record []byte, wait <-chan struct{}, err error) {
	s := r.spool
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closed:
		return nil, nil, ErrClosed
	case r.index < len(s.memory):
		r.index++
		return s.memory[r.index-1], nil, nil
	case r.offset < s.fileSize:
		if record, err = r.readSpilled(); err != nil {
			// Not wrapped: a truncated file's io.EOF must not pass for the end.
			return nil, nil, errors.New("reading a spilled result: " + err.Error())
		}
		return record, nil, nil
	case s.end != nil:
		return nil, nil, s.end
	}
	if s.changed == nil {
		s.changed = make(chan struct{})
	}
	return nil, s.changed, nil
}

func (r *Reader) readSpilled() ([]byte, error) {
	var length [lengthBytes]byte
	if _, err := r.spool.file.ReadAt(length[:], r.offset); err != nil {
		return nil, err
	}
	record := make([]byte, binary.LittleEndian.Uint32(length[:]))
	if _, err := r.spool.file.ReadAt(record, r.offset+lengthBytes); err != nil {
		return nil, err
	}
	r.offset += int64(lengthBytes + len(record))
	return record, nil
}
