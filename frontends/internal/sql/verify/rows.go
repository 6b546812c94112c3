package verify

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// tolerances are the relative differences that summing in another order may
// make, by the type: about half of its digits.
var tolerances = map[uint32]float64{pgtype.Float4OID: 1e-3, pgtype.Float8OID: 1e-8}

// shownRows is how many rows keep their text, to be shown if they differ.
const shownRows = 10_000

// answer is all that a client can tell of a query's result.
type answer struct {
	// count is how many rows were returned or written.
	count int64
	// columns has the name and type of each.
	columns []string
	// rows is sorted.
	rows []row
	// order is a digest of the values that the rows are sorted by, as they came.
	order      []byte
	tolerances []float64
	// first has the values of the first row that are not NULL, for \gset.
	first map[string]string
}

type row struct {
	// exact is a digest of the values that are not floating-point numbers.
	exact  [16]byte
	floats []float64
	text   string
}

func fetch(ctx context.Context, conn *pgx.Conn, sql string, sortColumns []int) (*answer, error) {
	a := &answer{first: map[string]string{}}
	reader := conn.PgConn().ExecParams(ctx, sql, nil, nil, nil, nil)
	var isFloat []bool
	for _, f := range reader.FieldDescriptions() {
		a.columns = append(a.columns, fmt.Sprintf("%s (type %d)", f.Name, f.DataTypeOID))
		isFloat = append(isFloat, tolerances[f.DataTypeOID] > 0)
		if tolerance := tolerances[f.DataTypeOID]; tolerance > 0 {
			a.tolerances = append(a.tolerances, tolerance)
		}
	}
	// Rounding may reorder rows from the first floating-point key on.
	if i := slices.IndexFunc(sortColumns, func(c int) bool { return c >= len(isFloat) || isFloat[c] }); i >= 0 {
		sortColumns = sortColumns[:i]
	}
	order := sha256.New()
	for reader.NextRow() {
		for i, value := range reader.Values() {
			if a.rows == nil && value != nil {
				a.first[reader.FieldDescriptions()[i].Name] = string(value)
			}
		}
		a.rows = append(a.rows, newRow(reader.Values(), isFloat, len(a.rows) < shownRows))
		for _, i := range sortColumns {
			order.Write(appendValue(nil, reader.Values()[i]))
		}
	}
	a.order = order.Sum(nil)
	slices.SortFunc(a.rows, compareRows)
	tag, err := reader.Close()
	a.count = tag.RowsAffected()
	return a, err
}

func appendValue(text, value []byte) []byte {
	if value == nil {
		return append(text, "NULL, "...)
	}
	return append(strconv.AppendQuote(text, string(value)), ", "...)
}

func newRow(values [][]byte, isFloat []bool, shown bool) row {
	var r row
	var exact, text []byte
	for i, value := range values {
		if shown {
			text = appendValue(text, value)
		}
		if isFloat[i] {
			number, _ := strconv.ParseFloat(string(value), 64) // NULL is 0 here, and told apart below.
			r.floats = append(r.floats, number)
			value = value[:0]
		}
		exact = appendValue(exact, value)
	}
	sum := sha256.Sum256(exact)
	r.exact = [16]byte(sum[:])
	r.text = fmt.Sprintf("%.200s", strings.TrimSuffix(string(text), ", "))
	return r
}

func compareRows(a, b row) int {
	return cmp.Or(bytes.Compare(a.exact[:], b.exact[:]), slices.Compare(a.floats, b.floats))
}

func (a *answer) near(x, y row) bool {
	for i, tolerance := range a.tolerances {
		u, v := x.floats[i], y.floats[i]
		if cmp.Compare(u, v) != 0 && !(math.Abs(u-v) <= tolerance*min(math.Abs(u), math.Abs(v))) {
			return false
		}
	}
	return x.exact == y.exact
}

// differs says how the script's answer differs from the original's, or returns "".
func (a *answer) differs(script *answer) string {
	if !slices.Equal(a.columns, script.columns) {
		return fmt.Sprintf("the columns are %s, but in the script %s",
			strings.Join(a.columns, ", "), strings.Join(script.columns, ", "))
	}
	i := 0
	for i < min(len(a.rows), len(script.rows)) && a.near(a.rows[i], script.rows[i]) {
		i++
	}
	switch {
	case i < len(a.rows) && (i == len(script.rows) || compareRows(a.rows[i], script.rows[i]) < 0):
		return strings.TrimSuffix("the script lacks a row: "+a.rows[i].text, ": ")
	case i < len(script.rows):
		return strings.TrimSuffix("the script adds a row: "+script.rows[i].text, ": ")
	case !bytes.Equal(a.order, script.order):
		return "the script returns the rows in another order"
	}
	return ""
}
