package sql_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/coplan/coplan/frontends/internal/sql/batch"
	"github.com/coplan/coplan/frontends/internal/sql/space"
	"github.com/coplan/coplan/memo"
)

func TestAQueryThatSharesNothingIsLeftAlone(t *testing.T) {
	const query = "select  count(*) /* all */ from sales s, Stores t\n\twhere t.id = s.store"
	for settings, pinned := range map[string]bool{
		"name free": false, "join-order t, s": true, "join-order as written": true, "join-order as planned": true,
	} {
		_, sql := scriptOf(t, planned(t, shop(t, "-- coplan: "+settings+"\n"+query)))
		if strings.HasSuffix(sql, query+";") == pinned || strings.Contains(sql, "join_collapse_limit = 1") != pinned {
			t.Errorf("with %s:\n%s", settings, sql)
		}
	}
}

// In each pair, PostgreSQL reads a few rows of sales through its key, where a spool would read all.
func TestNoSpoolStandsWhereAnIndexWould(t *testing.T) {
	const (
		bySale = "(SELECT id, stddev(amount) AS spread FROM sales GROUP BY id)"
		both   = "(SELECT id, note FROM sales WHERE note ~~ '%x' UNION ALL SELECT id, name FROM stores)"
	)
	for _, template := range []string{
		"SELECT id FROM sales WHERE note ~~ '%x' AND channel ~~ '%y' ORDER BY id LIMIT @",
		"SELECT min(id) + @ FROM sales WHERE note ~~ '%x' AND channel ~~ '%y' HAVING max(id) > @",
		"SELECT spread FROM " + bySale + " g JOIN sales s USING (id) WHERE s.id = @",
		"SELECT note FROM " + both + " u WHERE id = @",
		"SELECT 1 FROM sales s JOIN customers c ON s.id = c.id WHERE c.name ~~ '@%' AND s.note ~~ '%x' AND s.channel ~~ '%y'",
	} {
		queries := ""
		for _, n := range []string{"1", "2", "3"} {
			queries += strings.ReplaceAll(template, "@", n) + ";\n"
		}
		r := planned(t, shop(t, queries))
		for _, spool := range steps(r, space.Spool) {
			if spool.Rows > 1 {
				t.Errorf("%s\n%s", template, planText(t, r))
			}
		}
	}
}

// PostgreSQL skips the heavy part of each of these, or nearly all of it, while a table is filled whole.
func TestNoTableHoldsWhatPostgreSQLWouldSkip(t *testing.T) {
	const (
		total   = "(SELECT stddev(amount) FROM sales)"
		byStore = "(SELECT store, stddev(amount) FROM sales GROUP BY 1)"
		matches = "FROM sales a JOIN sales b USING (note) WHERE a.channel ~~ '%x'"
	)
	for template, shared := range map[string]bool{
		"SELECT @ + " + total:               true,
		"SELECT coalesce(" + total + ", @)": true,
		"SELECT id + @, s.* FROM stores LEFT JOIN " + byStore + " s ON store = id": true,

		"SELECT id + @ FROM (SELECT id, " + total + " FROM stores) s":                             false,
		"SELECT id + @ FROM stores LEFT JOIN " + byStore + " s ON store = id":                     false,
		"SELECT coalesce(current_setting('app.n@', true)::numeric, " + total + ")":                false,
		"SELECT CASE WHEN extract(dow FROM now()) = @ THEN " + total + " END":                     false,
		"SELECT * FROM " + byStore + " s WHERE extract(dow FROM now()) = @":                       false,
		"SELECT * FROM " + byStore + " s WHERE EXISTS (SELECT FROM stores WHERE id = @)":          false,
		"SELECT n + @, s.* FROM staged JOIN " + byStore + " s ON store = n":                       false,
		"SELECT store + @ FROM " + byStore + " s ORDER BY stddev + @ LIMIT 0":                     false,
		"SELECT id FROM stores t WHERE EXISTS (SELECT " + matches + " AND a.quantity > t.id + @)": false,
		"SELECT id FROM stores WHERE id + @ IN (SELECT a.quantity " + matches + ")":               false,
		"SELECT * FROM (SELECT id, rank() OVER (ORDER BY id) FROM sales) s WHERE rank < @":        false,
	} {
		queries := ""
		for _, n := range []string{"1", "2", "3"} {
			queries += strings.ReplaceAll(template, "@", n) + ";\n"
		}
		in := shop(t, queries)
		in.Schemas = append(in.Schemas, batch.File{Name: "more.sql", Text: []byte("CREATE TABLE staged (n int)")})
		in.Stats = append(in.Stats, batch.File{Name: "more.json", Text: []byte(`{"tables": {"staged": {"rows": 0}}}`)})
		if _, sql := scriptOf(t, planned(t, in)); strings.Contains(sql, "TEMPORARY") != shared {
			t.Errorf("%s\n%s", template, sql)
		}
	}
}

// The last query joins the roll-up of the others only if it would read much of sales by itself.
func TestNoRollUpTakesAQueryThatAnIndexServes(t *testing.T) {
	const count = "SELECT %s, count(amount) FROM sales s JOIN customers c ON c.id = s.customer WHERE %s GROUP BY 1;"
	others := fmt.Sprintf(count+count, "channel", "segment IS NOT NULL", "segment", "segment IS NOT NULL")
	for _, c := range []struct {
		index, condition string
		joins            bool
	}{
		{"sales (lower(note) text_pattern_ops)", "lower(note) LIKE 'ab%'", false},
		{"customers USING spgist (name)", "name LIKE 'cd%'", false},
		{"sales (id) WHERE note IS NULL", "note = 'gift'", false},
		{"sales USING brin (day)", "day > current_date - 7", false},
		{"sales USING brin (day)", "day BETWEEN '2025-01-01' AND '2025-01-31'", false},
		{"sales USING brin (day)", "day >= '2025-01-01'", true},
		{"sales (customer)", "name = 'Ann'", false},
		{"sales (channel)", "channel <> 'web'", true},
	} {
		for index, want := range map[string]bool{"": true, "CREATE INDEX ON " + c.index: c.joins} {
			in := shop(t, others+fmt.Sprintf(count, "channel", "segment IS NOT NULL AND "+c.condition))
			in.Schemas = append(in.Schemas, batch.File{Name: "more.sql", Text: []byte(index)})
			r := planned(t, in)
			if rollups := len(steps(r, space.Rollup)); rollups < 2 || (rollups == 3) != want {
				t.Errorf("%s, with %q:\n%s", c.condition, index, planText(t, r))
			}
		}
	}
}

func TestWhatAnIndexAloneServesSharesOnlyWithItsLike(t *testing.T) {
	const query = "SELECT %s FROM sales s JOIN stores st ON st.id = s.store GROUP BY 1;"
	for _, c := range []struct {
		schema, first, second string
		shares                bool
	}{
		{"", "region, count(*)", "channel, count(*)", true},
		{"CREATE INDEX ON sales (store)", "region, count(*)", "channel, count(*)", false},
		{"CREATE INDEX ON sales (store)", "region, count(*)", "st.id, count(*)", true},
		{"CREATE INDEX ON sales (store)", "region, sum(quantity)", "channel, count(*)", true},
		{"CREATE INDEX ON sales (store) INCLUDE (quantity)", "region, sum(quantity)", "channel, count(*)", false},
		{"CREATE INDEX ON stores (id, region)", "region, count(*)", "channel, count(*)", true},
	} {
		in := shop(t, fmt.Sprintf(query+query, c.first, c.second))
		in.Schemas = append(in.Schemas, batch.File{Name: "more.sql", Text: []byte(c.schema)})
		if r := planned(t, in); len(steps(r, space.Spool)) > 0 != c.shares {
			t.Errorf("%v:\n%s", c, planText(t, r))
		}
	}
}

// The roll-up would make the lookups of both queries, and save only a scan of the customers.
func TestAScriptSharesLookupsOnlyForAClearGain(t *testing.T) {
	const query = "SELECT channel, count(*) FROM sales s JOIN customers c ON c.id = s.customer WHERE name LIKE '%%%s%%' GROUP BY 1;"
	in := input(fmt.Sprintf(query+query, "a", "b"), read(t, examples+"schema.sql")+"CREATE INDEX ON sales (customer)", `{"tables": {
		"sales": {"rows": 1e7, "columns": {"channel": {"distinct": 3}, "customer": {"distinct": 2e6}}}, "customers": {"rows": 2e6}}}`)
	for _, opts := range []space.Options{defaults(), forScript()} {
		r := solve(t, build(t, in, opts), 0)
		if shares := len(steps(r, space.Spool)) > 0; shares == opts.Script {
			t.Errorf("for a script: %v\n%s", opts.Script, planText(t, r))
		}
	}
}

func TestPsqlVariablesAndCommandsStay(t *testing.T) {
	const query = "SELECT store, stddev(amount) FROM sales WHERE day >= date :'since' AND note <> ':''x' GROUP BY 1;\n"
	r := planned(t, shop(t, "\\set since 2024-02-03\n"+query+"\\echo it's next\n"+query+
		"\\set since 2025-01-01\n"+query+"SELECT (ARRAY[id])[1:id] FROM :source; SELECT JSON_OBJECT('a':'b');\n\\o\n"))
	_, sql := scriptOf(t, r)
	rest := sql
	for _, part := range []string{
		"\\set since 2024-02-03\n", "CREATE TEMPORARY", ">= date :'since'", "\\echo it's next\n", "SELECT spool_1", "COMMIT",
		"\\echo it's next\n", "\\endif\n\n\\set since 2025-01-01\n" + query, "FROM :source; SELECT JSON_OBJECT('a':'b');\n\\o\n",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is not in its place:\n%s", part, sql)
		}
	}
}

func TestAnUnreadableStatementMakesOnlyItsTablesOpaque(t *testing.T) {
	// As pg_dump 18 writes them.
	const schema = `\restrict abc
		CREATE TABLE public.box (side integer, area integer GENERATED ALWAYS AS ((side * side)));
		CREATE TABLE public.crate (lid integer) INHERITS (public.box);
		CREATE INDEX ON public.box USING btree (side);
		CREATE VIEW public.boxes AS SELECT area FROM public.box;
		CREATE TABLE public."Stay" (room int4range, nights daterange);
		ALTER TABLE ONLY public."Stay" ADD CONSTRAINT k PRIMARY KEY (room, nights WITHOUT OVERLAPS);
		CREATE TABLE public.loose (a integer, CONSTRAINT c CHECK ((a > 0)) NOT ENFORCED);
		CREATE TABLE public.late (a integer);
		ALTER TABLE public.late ADD CONSTRAINT n NOT NULL a NOT VALID;
		CREATE TABLE public.fine (a integer);
		CREATE RULE r AS ON INSERT TO public.fine DO (NOTIFY one; NOTIFY two);
		\unrestrict abc`
	for table, opaque := range map[string]bool{
		"box": true, "crate": true, "boxes": true, `"Stay"`: true, "loose": true, "late": true, "fine": false,
	} {
		got := planned(t, input("SELECT * FROM "+table, schema, "")).Facts()[0].Opaque
		if strings.Contains(got, "schema.sql:") != opaque {
			t.Errorf("%s: opaque for %q", table, got)
		}
	}
}

// meanings tells what each candidate does, and what it reads.
func meanings(m *memo.Memo) map[string]string {
	found := map[string]string{}
	for _, g := range m.Groups {
		for _, c := range g.Candidates {
			found[c.ID] = c.Label
			for _, in := range c.Inputs {
				found[c.ID] += " ← " + in.Group
			}
		}
	}
	return found
}

func TestIdsStayWhenOtherQueriesComeAndGo(t *testing.T) {
	const (
		unnamed = "SELECT name, stddev(amount) FROM sales JOIN stores ON stores.id = store GROUP BY 1 ORDER BY 1;\n"
		other   = "SELECT segment, count(*) FROM customers a JOIN customers b USING (segment) GROUP BY 1;\n"
	)
	own := read(t, examples+"reports.sql") + unnamed + unnamed
	before := meanings(build(t, shop(t, own), defaults()).Memo)
	after := meanings(build(t, shop(t, other+other+own+other), defaults()).Memo)
	for _, id := range slices.Sorted(maps.Keys(before)) {
		if after[id] != before[id] {
			t.Errorf("%s was %q, and is %q", id, before[id], after[id])
		}
	}

	// A query's own candidates stay even when those that it shares with go.
	alone := meanings(build(t, shop(t, unnamed), defaults()).Memo)
	for id, meaning := range alone {
		if before[id] != meaning {
			t.Errorf("%s is %q alone, and %q in the batch", id, meaning, before[id])
		}
	}
}

func TestSortsAreForbiddenOnlyWhereNoneIsNeeded(t *testing.T) {
	const schema = `CREATE TABLE fare (zone int, day date, name text, cost money, flags varbit, n int); CREATE TABLE band (paid money, id int);
		CREATE FUNCTION rated(int) RETURNS int IMMUTABLE RETURN (SELECT r FROM unnest(ARRAY[2, $1]) r ORDER BY 1 LIMIT 1);`
	for from, forbidden := range map[string]bool{
		"date_trunc('month', day), sum(n) FROM fare":          true,
		"upper(name), sum(n) FROM fare":                       true,
		"day, sum(n) FROM fare JOIN band ON id = zone":        true,
		"day, sum(n) FROM fare JOIN band ON paid = cost":      false,
		"flags, sum(n) FROM fare":                             false,
		"to_tsvector(cost::text), sum(n) FROM fare":           false,
		"day, sum(rated(n)::int) FROM fare":                   false,
		"day, sum(n) FROM fare WHERE rated(zone) IS NOT NULL": false,
	} {
		_, rest, _ := strings.Cut(from, ", sum")
		queries := fmt.Sprintf("SELECT %s GROUP BY 1; SELECT zone, sum%s GROUP BY 1;", from, rest)
		_, sql := scriptOf(t, planned(t, input(queries, schema, `{"tables": {"fare": {"rows": 1e7}, "band": {"rows": 200}}}`)))
		if !strings.Contains(sql, "spool aggregate") || strings.Contains(sql, "enable_sort = 0") != forbidden {
			t.Error(sql)
		}
	}
}

// A withheld value may be that of most rows, which a spool would copy, or of a few, which an index would find.
func TestWithheldValuesMakeNoPlanBolder(t *testing.T) {
	const (
		schema = "CREATE TABLE job (state text, size int, owner int, kind int, took int); CREATE TABLE owner (id int PRIMARY KEY, tier text, age int);"
		stats  = `{"values_withheld": true, "tables": {"job": {"rows": 1e7, "columns": {"state": {"distinct": 900, "shares": [0.95]},
			"size": {"distinct": 1e4}, "owner": {"distinct": 1e5}, "kind": {"distinct": 3, "shares": [0.34, 0.33, 0.33]}}},
			"owner": {"rows": 1e5, "columns": {"tier": {"distinct": 2, "shares": [0.999, 0.001]}, "age": {"distinct": 90}}}}}`
		owned = "SELECT kind, count(*) FROM job JOIN owner ON id = owner WHERE %s GROUP BY 1;"
		rows  = "SELECT stddev(took) FROM job WHERE %s; SELECT variance(took) FROM job WHERE %[1]s;"
	)
	for _, c := range []struct {
		index, queries string
		shares         bool
	}{
		{"", fmt.Sprintf(rows, "size = 5"), true},
		{"", fmt.Sprintf(rows, "state = 'done'"), false},
		{"", fmt.Sprintf(rows, "state <> 'new'"), false},
		{"", fmt.Sprintf(rows, "size BETWEEN 0 AND 99999"), false},
		{"", fmt.Sprintf(owned+owned, "tier = 'gold'", "state = 'new'"), true},
		{"job (state)", fmt.Sprintf(owned+owned, "tier = 'gold'", "state = 'new'"), false},
		{"job (owner)", fmt.Sprintf(owned+owned, "tier = 'gold'", "kind = 1"), false},
		{"job (owner)", fmt.Sprintf(owned+owned, "age > 99", "kind = 1"), false},
		{"job (kind)", fmt.Sprintf(owned+owned, "kind = 2", "kind = 1"), true},
	} {
		index := ""
		if c.index != "" {
			index = "CREATE INDEX ON " + c.index
		}
		if r := planned(t, input(c.queries, schema+index, stats)); len(steps(r, space.Spool)) > 0 != c.shares {
			t.Errorf("%v:\n%s", c, planText(t, r))
		}
	}
}

func TestARepeatedSubqueryIsWrittenOnce(t *testing.T) {
	const cond = "s.quantity + t.id > (SELECT avg(cost) FROM products)"
	const query = "SELECT stddev(amount) FROM sales s JOIN stores t ON t.id = s.store WHERE " + cond + " AND " + cond + ";"
	_, sql := scriptOf(t, planned(t, shop(t, query+query)))
	if rewritten, _, _ := strings.Cut(sql, "\n\\else"); strings.Count(rewritten, "avg(") != 1 {
		t.Error(sql)
	}
}

func TestAWriterInNewerSyntaxRunsAsWritten(t *testing.T) {
	const update = "UPDATE sales SET note = '' RETURNING WITH (OLD AS was) was.note;"
	if _, sql := scriptOf(t, planned(t, shop(t, update))); sql != update {
		t.Error(sql)
	}
}
