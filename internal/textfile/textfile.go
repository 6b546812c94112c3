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

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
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
	in := bufio.NewReaderSize(r, 1<<16)
	head, err := in.Peek(len(gzipMagic))
	if err != nil && err != io.EOF {
		return nil, err
	}
	r = in
	if string(head) == gzipMagic {
		z, err := gzip.NewReader(in)
		if err != nil {
			return nil, fmt.Errorf("broken gzip data: %w", err)
		}
		r = unzipped{z}
	}
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop)), nil
}

const gzipMagic = "\x1f\x8b"

// ErrTooLarge is wrapped by ReadAll for input past its limit.
var ErrTooLarge = errors.New("too large")

// ReadAll reads r as plain UTF-8, refusing more than limit bytes of it.
func ReadAll(r io.Reader, limit int64) ([]byte, error) {
	tooLarge := fmt.Errorf("%w: the limit is %d MiB", ErrTooLarge, limit>>20)
	buf := new(bytes.Buffer)
	if f, ok := r.(*os.File); ok {
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
			if info.Size() > limit {
				return nil, tooLarge
			}
			buf = bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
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

// unzipped names gzip in its errors, where "unexpected EOF" alone would puzzle.
type unzipped struct{ z *gzip.Reader }

func (u unzipped) Read(p []byte) (int, error) {
	n, err := u.z.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("broken gzip data: %w", err)
	}
	return n, err
}
