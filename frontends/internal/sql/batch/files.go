package batch

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/coplan/coplan/cmd/cli"
	"github.com/coplan/coplan/internal/textfile"
)

const maxFileBytes = 16 << 20

// File is an input, as plain UTF-8.
type File struct {
	Name string
	Text []byte
}

// ReadFiles reads files, and the .sql files under folders but for those in
// skip. The path "-" is stdin.
func ReadFiles(paths []string, stdin io.Reader, skip []string) ([]File, error) {
	var files []File
	for _, root := range paths {
		if root == "-" {
			text, err := textfile.ReadAll(stdin, maxFileBytes)
			if err != nil {
				return nil, fmt.Errorf("standard input: %w", err)
			}
			files = append(files, File{"stdin", text})
			continue
		}
		names, err := expand(root, skip)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			text, err := readFile(name)
			if err != nil {
				return nil, err
			}
			files = append(files, File{name, text})
		}
	}
	return files, nil
}

func expand(root string, skip []string) ([]string, error) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return []string{root}, err
	}
	var names []string
	err := filepath.WalkDir(root+string(filepath.Separator), func(path string, d fs.DirEntry, err error) error {
		skipped := slices.ContainsFunc(skip, func(other string) bool { return cli.SameFile(path, other) })
		isSQL := strings.EqualFold(filepath.Ext(strings.TrimSuffix(path, ".gz")), ".sql")
		if err == nil && !d.IsDir() && !skipped && isSQL {
			names = append(names, path)
		}
		return err
	})
	return names, err
}

func readFile(name string) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // only read
	text, err := textfile.ReadAll(f, maxFileBytes)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return text, nil
}

func (f File) startsWith(bracket string) bool {
	return bytes.HasPrefix(bytes.TrimSpace(f.Text), []byte(bracket))
}
