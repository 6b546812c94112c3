// Package batch reads a batch of SQL queries, with their schema and statistics.
package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/coplan/coplan/frontends/internal/sql/bind"
	"github.com/coplan/coplan/frontends/internal/sql/catalog"
	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/space"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
	"github.com/coplan/coplan/internal/human"
	"github.com/coplan/coplan/memo"
)

const maxQueries = 2000

// DefaultEvery is the schedule of a query that gives none.
const DefaultEvery = time.Hour

// Input is what a batch is made from.
type Input struct {
	// Queries are SQL or ASAPPlanner workloads, and Schemas SQL or its table lists.
	Queries, Schemas, Stats []File
	// Catalog, if it is set, takes the place of Schemas.
	Catalog *catalog.Catalog
	// Measured, if it is set, has a database's own statistics.
	Measured *catalog.Stats
	// Every is for queries with no schedule; 0 means DefaultEvery.
	Every time.Duration
	// MaxLatency and Accuracy are for queries that give none.
	MaxLatency time.Duration
	Accuracy   memo.Accuracy
	// JoinAsWritten pins the joins of queries that pin none.
	JoinAsWritten bool
	// JoinAsPlanned holds PostgreSQL to the plan's join order in every query.
	JoinAsPlanned bool
}

// Batch is bound queries.
type Batch struct {
	Queries []*space.Query
	// Assumptions say what was guessed, and Notes what was left out.
	Assumptions, Notes []string

	in        Input
	binder    *bind.Binder
	ids, keys space.Names
	session   session
	// tail is the text after the last statement of the files so far.
	tail string
	// commands are those in tail.
	commands           []syntax.Command
	unscheduled, alone []string
}

// ReadSchema reads the definitions in files.
func ReadSchema(files []File) (*catalog.Catalog, error) {
	c := catalog.New()
	c.Describe = bind.Describe
	for _, f := range files {
		if err := addSchema(c, f); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func addSchema(c *catalog.Catalog, f File) error {
	if f.startsWith("[") {
		return addTableList(c, f)
	}
	parsed, err := syntax.Parse(f.Name, string(f.Text))
	if err != nil {
		return err
	}
	return c.AddSchema(parsed)
}

// Load binds the queries. It reports the errors of all of them at once.
func Load(ctx context.Context, in Input) (*Batch, error) {
	c := in.Catalog
	if c == nil {
		var err error
		if c, err = ReadSchema(in.Schemas); err != nil {
			return nil, err
		}
	}
	b := &Batch{Notes: c.Notes, in: in, binder: bind.NewBinder(c), ids: space.Names{}, keys: space.Names{}, session: session{off: map[string]bool{}}}
	var errs []error
	for _, f := range in.Queries {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if (len(b.Queries) > 0 || b.tail != "") && !strings.HasSuffix(b.tail, "\n") {
			b.tail += "\n"
		}
		if f.startsWith("{") {
			errs = append(errs, b.addWorkload(f))
		} else {
			errs = append(errs, b.addSQL(f))
		}
	}
	if in.Measured != nil {
		_, err := c.AddStats("the database", in.Measured) // The notes would be of tables that the batch drops.
		errs = append(errs, err)
	}
	for _, f := range in.Stats {
		stats, err := catalog.ParseStats(f.Name, f.Text)
		if err == nil {
			err = b.addStats(f.Name, stats)
		}
		errs = append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		if len(c.Notes) > 0 { // They may be the cause.
			err = fmt.Errorf("%w\nin the schema: %s", err, c.Notes[0])
		}
		return nil, err
	}
	if len(b.Queries) == 0 {
		return nil, errors.New("found no query to plan")
	}
	b.Queries[len(b.Queries)-1].Closing = b.tail
	divide(b.Queries, b.tail)
	if len(b.alone) > 0 && len(b.Queries) > 1 {
		b.Notes = append(b.Notes, "nothing is shared with or across a query that shows the time, calls a STABLE function, "+
			"or reads what cannot be locked: "+human.Names(b.alone))
	}
	if len(b.unscheduled) > 0 && in.Every == 0 {
		b.Assumptions = append(b.Assumptions, fmt.Sprintf("a run every %s of: %s", human.Span(DefaultEvery.Milliseconds()), human.Names(b.unscheduled)))
	}
	return b, nil
}

func (b *Batch) addStats(name string, stats *catalog.Stats) error {
	notes, err := b.binder.Catalog.AddStats(name, stats)
	b.Notes = append(b.Notes, notes...)
	return err
}

func (b *Batch) addSQL(f File) error {
	parsed, err := syntax.Parse(f.Name, string(f.Text))
	if err != nil {
		return err
	}
	var errs []error
	statements := lists.Drop(parsed.Statements, func(s *syntax.Statement) bool { return s.Tokens == nil })
	for _, s := range parsed.Statements {
		if len(b.Queries)+len(errs) >= maxQueries {
			return parsed.Errorf(s.Start, "a batch may have %d queries at most", maxQueries)
		}
		q := &space.Query{Place: fmt.Sprintf("%s:%d", f.Name, parsed.Line(s.Start))}
		err := applySettings(q, s)
		if stem := stemOf(f); s.Tokens == nil {
			q.ID = s.Psql[0].Name
		} else if q.ID == "" {
			q.ID, q.Key = stem, keyOf(stem, s)
			if len(statements) > 1 {
				q.ID += fmt.Sprint("-", slices.Index(statements, s)+1)
			}
		}
		if err := cmp.Or(err, b.add(q, s)); err != nil {
			errs = append(errs, err)
		}
	}
	b.tail, b.commands = b.tail+parsed.Tail, append(b.commands, parsed.Commands...)
	return errors.Join(errs...)
}

// stemOf is the name of a file, for the queries in it that have none.
func stemOf(f File) string {
	name := strings.TrimSuffix(filepath.Base(f.Name), ".gz")
	return cmp.Or(strings.TrimSuffix(name, filepath.Ext(name)), "query")
}

// keyOf names a query by its words, where its id goes by its position.
func keyOf(stem string, s *syntax.Statement) string {
	words := lists.Map(s.Tokens, func(t syntax.Token) string { return t.Text })
	return stem + "-" + space.Tag(words...)
}

// neverPlanned starts the statements that may be in newer syntax than the parser's.
const neverPlanned = "create alter analyze vacuum insert update delete merge grant revoke"

// add binds q, and fills in what it leaves open.
func (b *Batch) add(q *space.Query, s *syntax.Statement) (err error) {
	s.Lead, s.Commands = b.tail+s.Lead, append(b.commands, s.Commands...)
	b.tail, b.commands = "", nil
	q.Doubt = b.session.enter(s)
	if s.Err != nil && s.Psql == nil && s.Spliced() == "" {
		if q.Doubt == "" && !s.StartsWith(neverPlanned) {
			return s.Err
		}
		b.Notes = append(b.Notes, fmt.Sprintf("%v; the statement runs as written", s.Err))
	}
	if q.Query, err = b.binder.Bind(s, q.Doubt); err != nil {
		return err
	}
	b.session.leave(q)
	q.Key = b.keys.Unique(cmp.Or(q.Key, q.ID))
	q.ID = b.ids.Unique(q.ID)
	q.Text = s.Text
	if q.Opaque == "" && q.Effect != bind.Reads {
		b.alone = append(b.alone, q.ID)
	}
	q.JoinAsPlanned = q.JoinAsPlanned || b.in.JoinAsPlanned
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
