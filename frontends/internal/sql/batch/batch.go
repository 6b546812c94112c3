// Package batch reads a batch of SQL queries, with their schema and statistics.
package batch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/coplan/coplan/frontends/internal/sql/bind"
	"github.com/coplan/coplan/frontends/internal/sql/catalog"
	"github.com/coplan/coplan/frontends/internal/sql/space"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
	"github.com/coplan/coplan/internal/human"
	"github.com/coplan/coplan/internal/textfile"
	"github.com/coplan/coplan/memo"
)

// The most that is read.
const (
	maxFileBytes = 16 << 20
	maxQueries   = 2000
)

// DefaultEvery is the schedule of a query that gives none.
const DefaultEvery = time.Hour

// File is an input, as plain UTF-8.
type File struct {
	Name string
	Text []byte
}

// Input is what a batch is made from.
type Input struct {
	// Queries are SQL or ASAPPlanner workloads, and Schemas SQL or its table lists.
	Queries, Schemas, Stats []File
	// Every is for queries with no schedule; 0 means DefaultEvery.
	Every time.Duration
	// MaxLatency and Accuracy are for queries that give none.
	MaxLatency time.Duration
	Accuracy   memo.Accuracy
	// JoinAsWritten pins the joins of queries that pin none.
	JoinAsWritten bool
}

// Batch is bound queries.
type Batch struct {
	Queries []*space.Query
	// Assumptions say what was guessed, and Notes what was left out.
	Assumptions, Notes []string

	in          Input
	catalog     catalog.Catalog
	binder      bind.Binder
	ids         map[string]bool
	unscheduled []string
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
		skipped := slices.ContainsFunc(skip, func(other string) bool { return SameFile(path, other) })
		if err == nil && !d.IsDir() && !skipped && strings.EqualFold(filepath.Ext(strings.TrimSuffix(path, ".gz")), ".sql") {
			names = append(names, path)
		}
		return err
	})
	return names, err
}

// SameFile reports whether two paths lead to one existing file.
func SameFile(a, b string) bool {
	x, errX := os.Stat(a)
	y, errY := os.Stat(b)
	return errX == nil && errY == nil && os.SameFile(x, y)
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

// ReadSchema reads the definitions in files.
func ReadSchema(files []File) (*catalog.Catalog, error) {
	c := &catalog.Catalog{}
	for _, f := range files {
		if f.startsWith("[") {
			if err := addTableList(c, f); err != nil {
				return nil, err
			}
			continue
		}
		parsed, err := syntax.Parse(f.Name, string(f.Text))
		if err == nil {
			err = c.AddSchema(parsed)
		}
		if err != nil {
			return nil, err
		}
	}
	return c, nil
}

// Load binds the queries. It reports the errors of all of them at once.
func Load(ctx context.Context, in Input) (*Batch, error) {
	c, err := ReadSchema(in.Schemas)
	if err != nil {
		return nil, err
	}
	b := &Batch{in: in, catalog: *c, ids: map[string]bool{}}
	b.binder.Catalog = &b.catalog
	var errs []error
	for _, f := range in.Queries {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if f.startsWith("{") {
			errs = append(errs, b.addWorkload(f))
		} else {
			errs = append(errs, b.addSQL(f))
		}
	}
	for _, f := range in.Stats {
		errs = append(errs, b.addStats(f))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	if len(b.Queries) == 0 {
		return nil, errors.New("found no query to plan")
	}
	if len(b.unscheduled) > 0 && in.Every == 0 {
		b.Assumptions = append(b.Assumptions, fmt.Sprintf("a run every %s of: %s", human.Span(DefaultEvery.Milliseconds()), human.Names(b.unscheduled)))
	}
	return b, nil
}

func (b *Batch) addStats(f File) error {
	stats, err := catalog.ParseStats(f.Name, f.Text)
	if err != nil {
		return err
	}
	notes, err := b.catalog.AddStats(f.Name, stats)
	b.Notes = append(b.Notes, notes...)
	return err
}

func (b *Batch) addSQL(f File) error {
	parsed, err := syntax.Parse(f.Name, string(f.Text))
	if err != nil {
		return err
	}
	var errs []error
	for i, s := range parsed.Statements {
		if len(b.Queries)+len(errs) >= maxQueries {
			return parsed.Errorf(s.Start, "a batch may have %d queries at most", maxQueries)
		}
		q := &space.Query{ID: nameAfter(f, i, len(parsed.Statements)), Place: fmt.Sprintf("%s:%d", f.Name, parsed.Line(s.Start))}
		if err := cmp.Or(applySettings(q, s), b.add(q, s)); err != nil {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// nameAfter names a query after its file.
func nameAfter(f File, index, of int) string {
	name := strings.TrimSuffix(filepath.Base(f.Name), ".gz")
	name = cmp.Or(strings.TrimSuffix(name, filepath.Ext(name)), "query")
	if of > 1 {
		name += fmt.Sprint("-", index+1)
	}
	return name
}

// add binds q, and fills in what it leaves open.
func (b *Batch) add(q *space.Query, s *syntax.Statement) (err error) {
	if q.Query, err = b.binder.Bind(s); err != nil {
		return err
	}
	for name, n := q.ID, 2; b.ids[q.ID]; n++ {
		q.ID = fmt.Sprintf("%s#%d", name, n)
	}
	b.ids[q.ID], q.Text = true, s.Text
	if q.Schedule == (memo.Schedule{}) {
		q.Schedule, b.unscheduled = memo.Every(cmp.Or(b.in.Every, DefaultEvery)), append(b.unscheduled, q.ID)
	}
	q.MaxLatency = cmp.Or(q.MaxLatency, b.in.MaxLatency)
	q.JoinAsWritten = q.JoinAsWritten || b.in.JoinAsWritten && q.JoinOrder == nil
	if q.Accuracy = cmp.Or(q.Accuracy, new(b.in.Accuracy)); q.Accuracy.MaxError <= 0 {
		q.Accuracy = nil
	} else {
		q.Accuracy.FailureProbability = cmp.Or(q.Accuracy.FailureProbability, b.in.Accuracy.FailureProbability, DefaultFailureProbability)
	}
	b.Queries = append(b.Queries, q)
	return nil
}
