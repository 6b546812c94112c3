package script

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/coplan/coplan/frontends/internal/sql/lists"
	"github.com/coplan/coplan/frontends/internal/sql/space"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
)

// Script is a batch, with some parts of it rewritten.
type Script []*Part

// Part is one statement of the batch, or consecutive ones that share temporary tables.
type Part struct {
	Queries []*space.Query
	// Body takes the place of the queries. It is nil if they run as written.
	Body []Statement
	// Setup comes first, in the same transaction. It takes the locks and fills the tables.
	Setup []Statement
	// Guard is a query that tells whether the session can run Setup and Body. It is
	// empty for one statement that needs no transaction, and runs anywhere.
	Guard string
}

// Statement is one statement of a part.
type Statement struct {
	SQL string
	// Query is set if it stands for a query, and Select is then that query without any COPY around it.
	Query  *space.Query
	Select string
	// Spool names the temporary table that it fills or analyzes, for the queries with the ids in Readers.
	Spool   string
	Readers []string

	comment string
}

const (
	// Only the first statement of a transaction starts when it does.
	outsideTransaction = "SELECT now() = statement_timestamp()"
	canShare           = `
  AND NOT current_setting('transaction_read_only')::bool AND has_database_privilege(current_database(), 'TEMPORARY')
  AND current_setting('transaction_isolation') <> 'serializable' AND coalesce(current_setting('transaction_timeout', true), '0') = '0'
  AND NOT EXISTS (SELECT FROM unnest(ARRAY[%s]::regclass[]) t WHERE NOT has_table_privilege(t, 'SELECT')
    OR t IN (SELECT relation FROM pg_locks WHERE mode = 'AccessExclusiveLock'))`
	// DEFAULT is not what the session may have SET.
	hasDefault = "\n  AND (SELECT setting = reset_val FROM pg_settings WHERE name = '%s')"
)

// secure adds the locks and the guard, once the part has its statements.
func (a *assembly) secure() {
	a.Guard = outsideTransaction
	tables := lists.FlatMap(a.Queries, func(q *space.Query) []string { return q.Locks })
	tables = slices.Compact(slices.Sorted(slices.Values(tables)))
	if len(a.Queries) > 1 {
		a.Guard += fmt.Sprintf(canShare, strings.Join(lists.Map(tables, syntax.Literal), ", "))
	}
	for _, name := range slices.Sorted(maps.Keys(a.reset)) {
		a.Guard += fmt.Sprintf(hasDefault, name)
	}
	// TRUNCATE hides a table's rows from older snapshots, so the locks come before the
	// snapshot. To wait for one while holding another could deadlock with a writer.
	if len(a.Queries) > 1 && len(tables) > 0 {
		a.Setup = slices.Insert(a.Setup, 0, Statement{SQL: "LOCK TABLE " + strings.Join(tables, ", ") + " IN ACCESS SHARE MODE NOWAIT"})
	}
	// A batch in ASCII means the same in every client encoding, and any other is read as UTF-8.
	spell, encoding := syntax.ToASCII, "server_encoding"
	if !lists.All(a.Queries, func(q *space.Query) bool { return syntax.IsASCII(q.Text) }) {
		spell, encoding = strings.Clone, "client_encoding"
	}
	if slices.ContainsFunc(slices.Concat(a.Setup, a.Body), func(s Statement) bool { return !syntax.IsASCII(s.SQL) }) {
		a.Guard = spell(a.Guard) + "\n  AND current_setting('" + encoding + "') = 'UTF8'"
	} else if len(a.Setup) == 0 && len(a.Body) == 1 {
		a.Guard = ""
	}
	for _, list := range [][]Statement{a.Setup, a.Body} {
		for i, s := range list {
			if list[i].SQL = spell(s.SQL); s.Query != nil { // A comment in the frame may have a lone quote.
				list[i].Select = spell(s.Select)
				list[i].SQL = s.Query.Frame.Before + list[i].Select + s.Query.Frame.After
			}
		}
	}
}

// guarded runs a part if its guard and its setup succeed, and else the originals.
// An error in its body ends the script or only that statement, as it would in the batch.
const guarded = `-- Rewritten by coplan-sql. A session that cannot run this part runs the originals, after \else.
\set coplan_stop :ON_ERROR_STOP \set coplan_rollback :ON_ERROR_ROLLBACK \set coplan_quiet :QUIET
\set ON_ERROR_STOP off \set QUIET on \set coplan_ready false
%s AS coplan_ready \gset
\if :coplan_ready
%s;
\if :ERROR
ROLLBACK;
\set coplan_ready false
\endif
\endif
\set ON_ERROR_STOP :coplan_stop
\if :coplan_ready
\set ON_ERROR_ROLLBACK on
%sCOMMIT;
\set ON_ERROR_ROLLBACK :coplan_rollback \set QUIET :coplan_quiet
\else
\set QUIET :coplan_quiet
%s\endif
`

// Write writes the script as text, for psql. Of the text ahead of a rewritten statement, it keeps the commands.
func (s Script) Write(w io.Writer) error {
	var b strings.Builder
	for i, p := range s {
		switch first := p.Queries[0]; {
		case p.Body == nil:
			b.WriteString(first.Written.Lead + first.Written.Source)
		case i == 0:
			b.WriteString(heading(first) + p.text())
		default:
			b.WriteString("\n\n" + heading(first) + p.text())
		}
		b.WriteString(p.Queries[len(p.Queries)-1].Closing)
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func heading(q *space.Query) (text string) {
	for _, c := range q.Written.Commands {
		text += c.Text + "\n"
	}
	return text + comment(q.ID+" ("+q.Place+")")
}

func (p *Part) text() string {
	if p.Guard == "" {
		return p.Body[0].SQL + ";"
	}
	setup := "BEGIN" // One statement takes its locks and its snapshot as the original does.
	if len(p.Queries) > 1 {
		setup += " ISOLATION LEVEL REPEATABLE READ"
	}
	for _, s := range p.Setup {
		setup += " \\;\n" + s.comment + s.SQL
	}
	var body, originals strings.Builder
	for _, s := range p.Body {
		if q := s.Query; q == p.Queries[0] {
			originals.WriteString(q.Written.Source + "\n")
		} else if q != nil {
			body.WriteString("\n" + heading(q))
			originals.WriteString("\n" + heading(q) + q.Written.Source + "\n")
		}
		body.WriteString(s.SQL + ";\n")
	}
	return fmt.Sprintf(guarded, p.Guard, setup, &body, &originals)
}

// comment is one line in ASCII.
func comment(text string) string {
	text = strconv.QuoteToASCII(strings.ReplaceAll(syntax.OneLine(text), "⋈", "join"))
	return "-- " + text[1:len(text)-1] + "\n"
}
