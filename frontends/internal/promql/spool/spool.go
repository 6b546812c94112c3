// Package spool keeps one producer's records for several readers.
//
// The producer runs to its end before any reader starts, and what does not fit
// in memory goes to a temporary file. So readers may drain a spool in any order,
// or not at all, without deadlock. Nothing here is safe for concurrent use.
package spool

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"os"
	"slices"
)

// lengthBytes is the size of the length that precedes each record.
const lengthBytes = 4

// Budget is the memory that some spools may hold between them.
type Budget struct {
	// Limit is in bytes. The rest goes to files in the temporary folder.
	Limit int64
	held  int64
}

// Spool is a sequence of records: the first in memory, the rest in a file.
type Spool struct {
	budget         *Budget
	memory         [][]byte
	file           *os.File
	held, fileSize int64
	// err ends the records.
	err error
}

// Fill copies records, up to their first error, into a spool that must be closed.
func (b *Budget) Fill(records iter.Seq2[[]byte, error]) *Spool {
	s := &Spool{budget: b}
	for record, err := range records {
		size := int64(lengthBytes + len(record))
		if s.err = err; err != nil {
			break
		}
		if s.file == nil && b.held+size <= b.Limit {
			s.memory, s.held, b.held = append(s.memory, slices.Clone(record)), s.held+size, b.held+size
			continue
		}
		if err := s.spill(record); err != nil {
			s.err = fmt.Errorf("spilling a shared result to disk: %w", err)
			break
		}
		s.fileSize += size
	}
	return s
}

func (s *Spool) spill(record []byte) (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "coplan-spool-"); err != nil {
			return err
		}
	}
	framed := binary.LittleEndian.AppendUint32(make([]byte, 0, lengthBytes+len(record)), uint32(len(record)))
	_, err = s.file.Write(append(framed, record...))
	return err
}

// Read gives each record to take, which must not change it, until that returns false.
// After the last, it returns the producer's error.
func (s *Spool) Read(take func(record []byte) bool) error {
	for _, record := range s.memory {
		if !take(record) {
			return nil
		}
	}
	for offset := int64(0); offset < s.fileSize; {
		var length [lengthBytes]byte
		_, cutShort := s.file.ReadAt(length[:], offset)
		record := make([]byte, binary.LittleEndian.Uint32(length[:]))
		if _, err := s.file.ReadAt(record, offset+lengthBytes); err != nil || cutShort != nil {
			return fmt.Errorf("reading a spilled result: %w", errors.Join(cutShort, err))
		}
		if offset += int64(lengthBytes + len(record)); !take(record) {
			return nil
		}
	}
	return s.err
}

// Close frees the memory and the file.
func (s *Spool) Close() error {
	s.budget.held -= s.held
	if s.file == nil {
		return nil
	}
	return errors.Join(s.file.Close(), os.Remove(s.file.Name()))
}
