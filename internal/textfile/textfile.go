// Package textfile reads text as people save it: gzipped or not, in UTF-8 with
// or without a byte order mark, or in UTF-16.
package textfile

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf16"
	"unicode/utf8"
)

// Open opens a file as plain UTF-8.
func Open(path string) (io.ReadCloser, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	r, err := NewReader(f)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), f.Close())
	}
	return struct {
		io.Reader
		io.Closer
	}{r, f}, nil
}

// NewReader returns r as plain UTF-8. It goes by content, not by a file's name.
func NewReader(r io.Reader) (io.Reader, error) {
	b, head, err := peek(r)
	if err == nil && bytes.HasPrefix(head, []byte{0x1f, 0x8b}) {
		var z *gzip.Reader
		if z, err = gzip.NewReader(b); err != nil {
			return nil, fmt.Errorf("broken gzip data: %w", err)
		}
		b, head, err = peek(unzipped{z})
	}
	switch {
	case err != nil:
		return nil, err
	case bytes.HasPrefix(head, []byte("\xef\xbb\xbf")):
		_, err = b.Discard(3)
	case bytes.HasPrefix(head, []byte("\xff\xfe")), bytes.HasPrefix(head, []byte("\xfe\xff")):
		wide := &utf16Reader{in: b, bigEndian: head[0] == 0xfe}
		_, err = b.Discard(2)
		return wide, err
	}
	return b, err
}

// ErrTooLarge is wrapped by ReadAll for input past its limit.
var ErrTooLarge = errors.New("too large")

// ReadAll reads r as plain UTF-8, refusing more than limit bytes of it.
func ReadAll(r io.Reader, limit int64) ([]byte, error) {
	tooLarge := fmt.Errorf("%w: the limit is %d MiB", ErrTooLarge, limit>>20)
	var buf bytes.Buffer
	if f, ok := r.(*os.File); ok {
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
			if info.Size() > limit {
				return nil, tooLarge
			}
			buf.Grow(int(info.Size()) + bytes.MinRead)
		}
	}
	text, err := NewReader(r)
	if err != nil {
		return nil, err
	}
	if _, err := buf.ReadFrom(io.LimitReader(text, limit+1)); err != nil {
		return nil, err
	}
	if int64(buf.Len()) > limit {
		return nil, tooLarge
	}
	return buf.Bytes(), nil
}

func peek(r io.Reader) (*bufio.Reader, []byte, error) {
	b := bufio.NewReaderSize(r, 1<<16)
	head, err := b.Peek(3)
	if err == io.EOF {
		err = nil
	}
	return b, head, err
}

// unzipped names gzip in its errors, where "unexpected EOF" alone would puzzle.
type unzipped struct{ z *gzip.Reader }

func (u unzipped) Read(p []byte) (int, error) {
	n, err := u.z.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("broken gzip data: %w", err)
	}
	return n, err
}

type utf16Reader struct {
	in        *bufio.Reader
	bigEndian bool
	pending   []byte
	err       error
}

func (u *utf16Reader) Read(p []byte) (int, error) {
	for len(u.pending) < len(p) && u.err == nil {
		r := u.unit()
		if utf16.IsSurrogate(r) {
			r = utf16.DecodeRune(r, u.unit())
		}
		if u.err == nil {
			u.pending = utf8.AppendRune(u.pending, r)
		}
	}
	n := copy(p, u.pending)
	u.pending = u.pending[:copy(u.pending, u.pending[n:])]
	if n > 0 {
		return n, nil
	}
	return 0, u.err
}

func (u *utf16Reader) unit() rune {
	var first, second byte
	if first, u.err = u.in.ReadByte(); u.err != nil {
		return 0
	}
	if second, u.err = u.in.ReadByte(); errors.Is(u.err, io.EOF) {
		u.err = errors.New("UTF-16 text ends in the middle of a character")
	}
	if u.bigEndian {
		first, second = second, first
	}
	return rune(first) | rune(second)<<8
}
