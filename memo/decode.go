package memo

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// The keys of a file are the json tags of this package's types. A field's read
// tag adds what only the file can tell, since a zero in Go stands for a key
// that is left out:
//
//	required  the key must be there
//	nonzero   if it is there, its value is a positive number or a word
//
// A check of more than one value is left to Validate.

// file is the top level of a memo file.
type file struct {
	Format format `json:"format" read:"required"`
	Memo
}

type format string

// shape is the keys of a struct type, and their fields.
type shape struct {
	keys   []string
	fields []reflect.StructField
	// required has a bit for each key that must be there.
	required uint
}

func shapeOf(t reflect.Type) *shape {
	sh := new(shape)
	for _, field := range reflect.VisibleFields(t) {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if key == "" {
			continue
		}
		if strings.Contains(field.Tag.Get("read"), "required") {
			sh.required |= 1 << len(sh.keys)
		}
		sh.keys = append(sh.keys, key)
		sh.fields = append(sh.fields, field)
	}
	return sh
}

func keysOf[T any]() []string { return shapeOf(reflect.TypeFor[T]()).keys }

// reader reads the next JSON value into v, which is zero.
type reader func(v reflect.Value)

// decode reads a whole file. The memo shares no memory with the scanner's data.
func (s *scanner) decode() *Memo {
	var f file
	s.readerOf(reflect.TypeFor[file](), false)(reflect.ValueOf(&f).Elem())
	s.peek()
	if s.pos < len(s.data) {
		s.unexpected("the end of the file")
	}
	return &f.Memo
}

// readerOf looks at a type once, so that reading its many values need not.
func (s *scanner) readerOf(t reflect.Type, nonzero bool) reader {
	switch t {
	case reflect.TypeFor[format]():
		return s.readFormat
	case reflect.TypeFor[json.RawMessage]():
		return func(v reflect.Value) { v.SetBytes(s.raw()) }
	case reflect.TypeFor[[]Group]():
		return func(v reflect.Value) { v.Set(reflect.ValueOf(s.groups())) }
	case reflect.TypeFor[Candidate]():
		return s.candidateReader()
	case reflect.TypeFor[Schedule]():
		return s.scheduleReader()
	case reflect.TypeFor[[2]string]():
		return s.pairReader()
	}
	number, text := s.number, s.string
	if nonzero {
		number, text = s.positive, s.word
	}
	switch t.Kind() {
	case reflect.Bool:
		return func(v reflect.Value) { v.SetBool(s.boolean()) }
	case reflect.Int, reflect.Int64:
		return func(v reflect.Value) { v.SetInt(s.whole(number)) }
	case reflect.Float64:
		return func(v reflect.Value) { v.SetFloat(number()) }
	case reflect.String:
		return func(v reflect.Value) { v.SetString(text()) }
	case reflect.Map:
		return func(v reflect.Value) { v.Set(reflect.ValueOf(s.amounts())) }
	case reflect.Slice:
		return s.listReader(t)
	case reflect.Pointer:
		read := s.readerOf(t.Elem(), nonzero)
		return func(v reflect.Value) {
			v.Set(reflect.New(t.Elem()))
			read(v.Elem())
		}
	}
	read := s.structReader(t)
	return func(v reflect.Value) { read(v) }
}

// structReader's result returns a bit for each key that was given.
func (s *scanner) structReader(t reflect.Type) func(v reflect.Value) uint {
	sh := shapeOf(t)
	var readers []reader
	for _, field := range sh.fields {
		readers = append(readers, s.readerOf(field.Type, strings.Contains(field.Tag.Get("read"), "nonzero")))
	}
	return func(v reflect.Value) uint {
		return s.object(sh, func(i int) { readers[i](v.FieldByIndex(sh.fields[i].Index)) })
	}
}

// listReader never leaves nil, since an empty list can mean something other than
// a missing one. Elements gather in one buffer, so each list is allocated once.
func (s *scanner) listReader(t reflect.Type) reader {
	read := s.readerOf(t.Elem(), false)
	empty := reflect.MakeSlice(t, 0, 0)
	buffer := reflect.New(t).Elem()
	return func(v reflect.Value) {
		n := 0
		for ; s.more('[', ']', n); n++ {
			if n == buffer.Len() {
				buffer.Grow(n + 1)
				buffer.SetLen(buffer.Cap())
			}
			element := buffer.Index(n)
			element.SetZero()
			read(element)
			if s.err != nil {
				s.err = s.err.under(item("", n))
				return
			}
		}
		v.Set(empty)
		v.Grow(n)
		v.SetLen(n)
		reflect.Copy(v, buffer)
	}
}

func (s *scanner) readFormat(reflect.Value) {
	at := s.start()
	found := s.string()
	if found != Format {
		s.failAt(at, fmt.Errorf("is %.80q, but this version reads %q", found, Format))
	}
}

// groups reads the list that is most of a file. Another goroutine reads its second half, from where
// a group seems to start. That counts only if it finds no fault, and the first half ends just there.
func (s *scanner) groups() []Group {
	const leastShared = 1 << 16
	middle := (s.pos + len(s.data)) / 2
	middle += max(0, bytes.Index(s.data[middle:], []byte(`"candidates"`)))
	ahead := scanner{data: s.data, pos: bytes.LastIndexByte(s.data[:middle], '{')}
	from, rest, groups := ahead.pos, []Group(nil), []Group{}
	var done sync.WaitGroup
	defer done.Wait()
	if from-s.pos > leastShared {
		ahead.recent = make([]string, recentStrings)
		done.Add(1)
		go func() {
			defer done.Done()
			for read, more := ahead.groupReader(), true; more; more = ahead.more('[', ']', 1) {
				rest = append(rest, read())
			}
		}()
	}
	for read := s.groupReader(); s.more('[', ']', len(groups)); {
		if s.start() == from {
			if done.Wait(); rest != nil && ahead.err == nil {
				s.pos = ahead.pos
				return append(groups, rest...)
			}
		}
		if groups = append(groups, read()); s.err != nil {
			s.err = s.err.under(item("", len(groups)-1))
			break
		}
	}
	return groups
}

func (s *scanner) groupReader() func() Group {
	read := s.structReader(reflect.TypeFor[Group]())
	return func() (g Group) {
		read(reflect.ValueOf(&g).Elem())
		return g
	}
}

// candidateReader refuses too many candidates before they fill the memory.
func (s *scanner) candidateReader() reader {
	read := s.structReader(reflect.TypeFor[Candidate]())
	count := 0
	return func(v reflect.Value) {
		count++
		if count > maxCandidates {
			s.failAt(s.pos, errTooManyCandidates)
		}
		read(v)
	}
}

// scheduleReader tells a span of 0 from none.
func (s *scanner) scheduleReader() reader {
	read := s.structReader(reflect.TypeFor[Schedule]())
	keys := keysOf[Schedule]()
	both := uint(1)<<slices.Index(keys, "step_ms") | uint(1)<<slices.Index(keys, "span_ms")
	return func(v reflect.Value) {
		at := s.start()
		given := read(v) & both
		if given != 0 && given != both {
			s.failAt(at, errStepAndSpan)
		}
	}
}

func (s *scanner) pairReader() reader {
	read := s.listReader(reflect.TypeFor[[]string]())
	return func(v reflect.Value) {
		at := s.start()
		var ids []string
		read(reflect.ValueOf(&ids).Elem())
		if len(ids) != 2 {
			s.failAt(at, fmt.Errorf("must be a pair of output ids, not %d of them", len(ids)))
			return
		}
		v.Set(reflect.ValueOf([2]string(ids)))
	}
}

// amounts reads an object of numbers whose keys are the user's own.
func (s *scanner) amounts() map[string]float64 {
	amounts := map[string]float64{}
	for s.more('{', '}', len(amounts)) {
		at := s.start()
		name := s.intern(s.key())
		if _, twice := amounts[name]; twice {
			s.failAt(at, fmt.Errorf("key %q is given twice", name))
		}
		if s.err != nil {
			break
		}
		amounts[name] = s.number()
		if s.err != nil {
			s.err = s.err.under(entry(name))
		}
	}
	return amounts
}

// word reads a string that is not empty.
func (s *scanner) word() string {
	at := s.start()
	w := s.string()
	if w == "" {
		s.failAt(at, errors.New("must not be empty"))
	}
	return w
}
