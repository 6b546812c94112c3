package batch

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/coplan/coplan/frontends/internal/sql/bind"
	"github.com/coplan/coplan/frontends/internal/sql/catalog"
	"github.com/coplan/coplan/frontends/internal/sql/space"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
)

// session is what the batch so far has done to psql and its connection.
type session struct {
	inTransaction, restricted bool
	// off marks the variables of psql that the batch has not left on.
	off map[string]bool
	// branches counts the open \if commands.
	branches int
}

var (
	setsOn = regexp.MustCompile(`(?i)^\\set\s+\w+(?:\s+'?(?:on|true|yes|1)'?)?$`)
	// lastResult finds the variables that psql sets after every statement, a script's own too.
	lastResult = regexp.MustCompile(`:['"]?(?:ROW_COUNT|ERROR|SQLSTATE)\b`)
)

// enter applies the commands up to the end of a statement, and says why psql's state decides what it does, if so.
func (p *session) enter(s *syntax.Statement) (doubt string) {
	for _, c := range slices.Concat(s.Commands, s.Psql) {
		switch {
		case c.Sets() != "":
			p.off[c.Sets()] = !setsOn.MatchString(c.Text)
		case c.Is(`\restrict \unrestrict`):
			p.restricted = c.Is(`\restrict`)
		case c.Is(`\if`):
			p.branches++
		case c.Is(`\endif`):
			p.branches--
		}
	}
	switch {
	case s.Tokens == nil:
	case p.branches > 0:
		return `it is under \if`
	case p.off["ON_ERROR_STOP"] || p.off["AUTOCOMMIT"]:
		return "ON_ERROR_STOP or AUTOCOMMIT is off"
	case lastResult.MatchString(s.Source):
		return "it reads psql's result of the last statement"
	}
	return ""
}

// leave makes a query opaque where a script can have no transaction or command of its own.
func (p *session) leave(q *space.Query) {
	if q.Opaque == "" && (p.inTransaction || p.restricted) {
		q.Opaque = `it is within the batch's own transaction, or under \restrict`
	}
	if t := q.Written.Tree.GetTransactionStmt(); t != nil && t.SavepointName == "" {
		p.inTransaction = t.Chain || t.Kind == pg.TransactionStmtKind_TRANS_STMT_BEGIN || t.Kind == pg.TransactionStmtKind_TRANS_STMT_START
	}
}

// divide gives one State to each run of statements that one transaction could
// stand around, with its spools filled at the start. closing is the text after the last.
func divide(queries []*space.Query, closing string) {
	state, changed := "", false
	for i, q := range queries {
		s := q.Written
		looksBack := lastResult.MatchString(s.Lead+s.Source) || s.Tokens == nil && !s.StartsWith(catalog.LocalCommands)
		if looksBack {
			keepLast(queries[:i])
		}
		ends := looksBack || q.Effect != bind.Reads || q.Doubt != ""
		for _, c := range s.Commands {
			changed = changed || c.Sets() != ""
			ends = ends || strings.Contains(c.Sets(), "ON_ERROR_") || c.Sets() == "QUIET" // The script sets these itself.
		}
		if i > 0 && (ends || changed && s.Variables != nil || queries[i-1].Effect != bind.Reads || queries[i-1].Doubt != "") {
			state, changed = q.Key, false
		}
		q.State, changed = state, changed && i > 0
	}
	if lastResult.MatchString(closing) {
		keepLast(queries)
	}
}

// keepLast leaves as written whichever of the queries may be the last that psql has sent.
func keepLast(queries []*space.Query) {
	for _, q := range slices.Backward(queries) {
		q.Opaque = cmp.Or(q.Opaque, "psql reads its result afterwards")
		if q.Written.Tokens != nil && q.Doubt == "" {
			return
		}
	}
}
