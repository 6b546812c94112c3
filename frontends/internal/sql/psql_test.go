//go:build unix

package sql_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"

	"github.com/coplan/coplan/frontends/internal/sql/batch"
	"github.com/coplan/coplan/frontends/internal/sql/catalog"
	"github.com/coplan/coplan/frontends/internal/sql/pgread"
	"github.com/coplan/coplan/frontends/internal/sql/pgtest"
	"github.com/coplan/coplan/frontends/internal/sql/syntax"
)

// live is a server on which batches and scripts run under psql, and commit.
type live struct {
	*pgtest.Server
	conn *pgx.Conn
}

func startLive(t *testing.T) live {
	server := pgtest.Start(t, "jit=off", "max_parallel_workers_per_gather=0", "client_min_messages=warning")
	return live{server, server.Connect(t)}
}

// psql returns all that a text prints, but for errors' places, and how it ends. options are the session's.
func (l live) psql(ctx context.Context, text, options string, flags ...string) string {
	flags = slices.Concat([]string{"-XqA", "-v", "ON_ERROR_STOP=1", "-v", "VERBOSITY=terse", "-d", l.URL}, flags)
	cmd := exec.CommandContext(ctx, filepath.Join(l.Bin, "psql"), flags...)
	cmd.Stdin, cmd.Env = strings.NewReader(text), append(os.Environ(), "PGOPTIONS="+options)
	out, err := cmd.CombinedOutput()
	return fmt.Sprintf("%s%v", out, err)
}

// reset starts the database again from a schema with its data.
func (l live) reset(t *testing.T, schema string) {
	t.Helper()
	execute(t, l.conn, "DROP SCHEMA IF EXISTS public, other CASCADE; CREATE SCHEMA public; GRANT USAGE ON SCHEMA public TO PUBLIC;"+schema)
}

// scripts writes a batch's script from the schema's text, and from the database. So many rows make sharing pay.
func (l live) scripts(t *testing.T, queries, schema string) (texts []string) {
	t.Helper()
	file, errFile := batch.ReadSchema(input("", schema, "").Schemas)
	database, err := pgread.Schema(t.Context(), l.conn)
	if errFile != nil || err != nil {
		t.Fatal(errFile, err)
	}
	in := input(queries, "", `{"tables": {"toll": {"rows": 1e6}, "other.toll": {"rows": 1e6}, "stage": {"rows": 1e6}, "kept": {"rows": 1e6}}}`)
	for _, in.Catalog = range []*catalog.Catalog{file, database} {
		_, text := scriptOf(t, solve(t, build(t, in, forScript()), 1e-3))
		texts = append(texts, text)
	}
	return texts
}

const (
	tolls = `CREATE TABLE toll (gate int, fee int, town text);
		INSERT INTO toll SELECT i % 3, i % 5, (ARRAY[U&'G\00E4vle', 'Lund'])[1 + i % 2] FROM generate_series(1, 60) i;
		CREATE TABLE queue (id int); INSERT INTO queue VALUES (1);`
	byGate = "SELECT gate, sum(fee) FROM toll GROUP BY 1 ORDER BY 1;\n"
	total  = "SELECT sum(fee) FROM toll;\n"
	pair   = byGate + total
)

func TestAScriptDoesWhatItsBatchDoes(t *testing.T) {
	l := startLive(t)
	execute(t, l.conn, "CREATE ROLE guest; CREATE ROLE clerk; REVOKE TEMPORARY ON DATABASE postgres FROM PUBLIC; GRANT TEMPORARY ON DATABASE postgres TO clerk")
	over := func(relation string) string { return strings.ReplaceAll(pair, "toll", relation) }
	const (
		stars = "SELECT *, count(*) FROM stage GROUP BY 1, 2 ORDER BY 1, 2;\n"
		stage = "CREATE TABLE stage AS SELECT DISTINCT gate FROM toll;"
	)
	for name, c := range map[string]struct {
		schema, queries, options string
		flags                    []string
		// shares is how many transactions the script has.
		shares int
	}{
		"writers between": {queries: pair + "UPDATE toll SET fee = 1;" + pair + "TRUNCATE toll;" + total, shares: 2},
		"each statement commits": {
			schema: `CREATE TABLE log (at timestamptz PRIMARY KEY, next timestamptz REFERENCES log INITIALLY DEFERRED);
				CREATE FUNCTION tick() RETURNS text LANGUAGE plpgsql AS 'BEGIN
					INSERT INTO log VALUES (now() - interval ''1 year'', now()); INSERT INTO log VALUES (now());
					CREATE TEMPORARY TABLE IF NOT EXISTS seen (n int) ON COMMIT DELETE ROWS; INSERT INTO seen VALUES (1);
					RETURN set_config(''app.n'', concat(current_setting(''app.n'', true), (SELECT count(*) FROM seen)), true); END'`,
			queries: pair + "SELECT tick(); SELECT tick();" + pair, shares: 2,
		},
		"reader between":   {queries: byGate + "\\echo and\nSELECT id FROM queue LIMIT 1;" + total, shares: 1},
		"volatile between": {queries: byGate + "SELECT random() < 2;" + total},
		"own transaction":  {queries: "BEGIN; DELETE FROM toll; SAVEPOINT a; RELEASE a;" + pair + "COMMIT AND CHAIN;" + pair + "END;" + pair, shares: 1},
		"psql -1":          {queries: "DELETE FROM queue;" + pair + "ROLLBACK; BEGIN; TABLE queue;", flags: []string{"-1", "-f", "-"}, shares: 1},
		"no autocommit":    {queries: "DELETE FROM queue;" + pair + "ROLLBACK; TABLE queue;", flags: []string{"-v", "AUTOCOMMIT=off"}, shares: 1},
		"not quiet":        {queries: pair + "DELETE FROM queue;", flags: []string{"-v", "QUIET=off"}, shares: 1},
		"errors go on":     {queries: byGate + "SELECT 1 / (id - 1) FROM queue;" + total, flags: []string{"-v", "ON_ERROR_STOP=0"}, shares: 1},
		"errors stop":      {queries: byGate + "SELECT 1 / (id - 1) FROM queue;" + total, shares: 1},
		"errors tolerated": {queries: "\\set ON_ERROR_STOP off\n" + pair + "TABLE absent;\n\\set ON_ERROR_STOP on\n" + pair, shares: 1},
		"errors of syntax": {queries: pair + "\\set ON_ERROR_STOP off\nSELCT 1;", shares: 1},
		"prose skipped":    {queries: pair + "\\if false\nnot for now;\n\\endif\n", shares: 1},
		"function altered": {
			schema:  "CREATE SEQUENCE s; CREATE FUNCTION f() RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN nextval(''s''); END'",
			queries: "ALTER FUNCTION f VOLATILE; CREATE TABLE stage (gate int, fee int); INSERT INTO stage VALUES (1, 1);" + over("stage WHERE f() = 1"),
		},
		"row count":          {queries: total + byGate + "\\echo :ROW_COUNT\n" + pair + byGate + "\\if true\n\\echo :ROW_COUNT\n\\endif\n", shares: 1},
		"last query again":   {queries: pair + byGate + "\\g\n", shares: 1},
		"gset":               {queries: "SELECT 2 AS n \\gset\n" + over("toll WHERE fee > :'n'") + "\\set n 3\n" + over("toll WHERE fee > :'n'"), shares: 2},
		"variable subscript": {queries: "\\set fee 2\n" + strings.Repeat("SELECT (ARRAY[gate, 7])[:fee], count(*) FROM toll GROUP BY 1 ORDER BY 1;", 3) + pair, shares: 1},
		"variable elements":  {queries: "\\set ids 1,2\nSELECT ARRAY[:ids], ARRAY[0, :ids], ARRAY[0,:ids];" + pair, shares: 1},
		"slice":              {queries: over("toll WHERE (ARRAY[1, 2])[gate:fee] <> '{}'"), shares: 1},
		"time shown":         {queries: "SELECT now() > '2000-01-01', " + total[7:] + byGate + "SELECT now() IS NULL, " + total[7:], shares: 1},
		"time only shown":    {queries: strings.Repeat("SELECT now() IS NULL, "+total[7:], 3)},
		"setting kept":       {queries: "SET enable_sort = off;" + byGate + "SELECT current_setting('enable_sort');" + total, shares: 1},
		"serializable":       {queries: byGate + "SELECT current_setting('transaction_isolation');" + total, options: "-c default_transaction_isolation=serializable", shares: 1},
		"read only":          {queries: pair, options: "-c default_transaction_read_only=on", shares: 1},
		"no temporary":       {schema: "GRANT SELECT ON toll TO guest", queries: pair, options: "-c role=guest", shares: 1},
		"column rights":      {schema: "GRANT SELECT (gate, fee) ON toll TO clerk", queries: pair, options: "-c role=clerk", shares: 1},
		"escape in LATIN1":   {queries: over(`toll WHERE town = U&'G\00E4vle'`), options: "-c client_encoding=LATIN1", shares: 1},
		"escape in SJIS":     {queries: over(`toll WHERE town <> E'\u3042\\'`), options: "-c client_encoding=SJIS", shares: 1},
		"UTF-8 in LATIN1":    {queries: over(`toll WHERE town IN ('Gävle', U&'L\0075nd\00E4', 'Lund')`), flags: []string{"-c", `\encoding LATIN1`, "-f", "-"}, shares: 1},
		"names in LATIN1":    {schema: `CREATE TABLE stage AS SELECT 1 AS "å\", 2 AS b`, queries: stars + stars, flags: []string{"-c", `\encoding LATIN1`, "-f", "-"}, shares: 1},
		"new table":          {queries: "CREATE TABLE stage AS TABLE toll; CREATE INDEX ON stage (town); ANALYZE stage;" + over("stage"), shares: 1},
		"new view":           {queries: "CREATE VIEW cheap AS SELECT * FROM toll WHERE fee < 4;" + over("cheap"), shares: 1},
		"hidden table":       {queries: "CREATE TEMPORARY TABLE toll AS SELECT *, 1 AS n FROM toll;\n-- coplan: join-order as planned\nSELECT * FROM toll ORDER BY 1, 2, 3;"},
		"altered table":      {schema: stage, queries: "ALTER TABLE stage ADD n int;" + stars + stars + pair, shares: 1},
		"altered by code":    {schema: stage + "CREATE PROCEDURE widen() LANGUAGE sql AS 'ALTER TABLE stage ADD n int'", queries: "CALL widen();" + stars + stars + pair, shares: 1},
		"renamed column":     {queries: pair + "ALTER TABLE toll RENAME fee TO cost; SELECT sum(cost) FROM toll;", shares: 1},
		"rolled back":        {schema: "CREATE TABLE stage AS SELECT 1 AS a, 2 AS b", queries: "BEGIN; DROP TABLE stage;" + stage + "ROLLBACK;" + stars + stars},
		"another path":       {schema: stage + "CREATE SCHEMA other; CREATE TABLE other.stage AS SELECT 1 AS a, 2 AS b", queries: "SET search_path = other, public;" + stars + stars + pair, shares: 1},
		"materialized view":  {schema: "CREATE MATERIALIZED VIEW kept AS TABLE toll; CREATE VIEW shown AS TABLE kept", queries: over("kept") + over("shown")},
		"stable function":    {schema: "CREATE FUNCTION least_id() RETURNS int STABLE RETURN (SELECT min(id) FROM queue)", queries: over("toll WHERE fee > least_id()")},
		"policy on a table":  {schema: "ALTER TABLE toll ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON toll USING (gate IN (TABLE queue))", queries: pair},
	} {
		t.Run(name, func(t *testing.T) {
			l.reset(t, tolls+c.schema)
			scripts := l.scripts(t, c.queries, tolls+c.schema)
			want := l.psql(t.Context(), c.queries, c.options, c.flags...)
			if fails := strings.Contains(want, "ERROR"); fails != strings.HasPrefix(name, "errors") {
				t.Fatal(want)
			}
			for _, text := range scripts {
				l.reset(t, tolls+c.schema)
				got := l.psql(t.Context(), text, c.options, c.flags...)
				if diff := cmp.Diff(withoutPlaces.ReplaceAllString(want, ""), withoutPlaces.ReplaceAllString(got, "")); diff != "" ||
					strings.Count(text, "REPEATABLE READ") != c.shares || syntax.IsASCII(text) != syntax.IsASCII(c.queries) {
					t.Errorf("want %d transactions; -batch +script:\n%s\n%s", c.shares, diff, text)
				}
			}
		})
	}

	t.Run("a spool that fails", func(t *testing.T) {
		l.reset(t, tolls)
		queries := byGate + "SELECT sum(gate / fee) FROM toll;"
		text := l.scripts(t, queries, tolls)[0]
		if got, want := l.psql(t.Context(), text, ""), l.psql(t.Context(), queries, ""); got != "ERROR:  division by zero\n"+want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	})
}

var withoutPlaces = regexp.MustCompile(`psql:<stdin>:\d+: `)

func TestABatchThatSharesNothingComesOutAsItWentIn(t *testing.T) {
	queries := read(t, "testdata/anything.sql")
	for _, text := range []string{queries, strings.ReplaceAll(queries, "\n", "\r\n"), "\\copy sales TO STDOUT\n"} {
		if _, got := scriptOf(t, planned(t, shop(t, text))); got != text {
			t.Error(cmp.Diff(text, got))
		}
	}
	l := startLive(t)
	loadShop(t, l.conn, 10)
	if got := l.psql(t.Context(), queries, "", "-f", "-"); !strings.HasSuffix(got, "a\n1\n(1 row)\n<nil>") {
		t.Errorf("psql does not take the batch:\n%s", got)
	}

	in := shop(t, "\\set a 1\nSELECT 1 -- no end")
	for _, text := range []string{"\\echo alone", "SELECT 2\n\\echo first", "SELECT 3"} {
		in.Queries = append(in.Queries, batch.File{Name: "more.sql", Text: []byte(text)})
	}
	if _, got := scriptOf(t, planned(t, in)); got != "\\set a 1\nSELECT 1; -- no end\n\\echo alone\nSELECT 2\n\\echo first\n;\nSELECT 3;" {
		t.Errorf("the files run together:\n%s", got)
	}
}

// meanwhile runs a script, and calls act once it waits for a lock.
func (l live) meanwhile(t *testing.T, text string, act func()) string {
	t.Helper()
	done := make(chan string, 1)
	go func() { done <- l.psql(t.Context(), text, "", "-t") }()
	for waits := false; !waits; {
		select {
		case out := <-done:
			t.Fatalf("the script did not wait:\n%s", out)
		case <-time.After(5 * time.Millisecond):
		}
		if err := l.conn.QueryRow(t.Context(), "SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted)").Scan(&waits); err != nil {
			t.Fatal(err)
		}
	}
	act()
	return <-done
}

func TestAnotherSessionWritesMeanwhile(t *testing.T) {
	l := startLive(t)
	other := l.Connect(t)
	// pause() stands for a long report: it lasts until the other session lets it go.
	const (
		schema = tolls + `CREATE TABLE done (id int PRIMARY KEY); CREATE VIEW queued AS TABLE queue;
			CREATE FUNCTION pause() RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 0 FROM pg_advisory_xact_lock(1)';`
		slow  = byGate + "SELECT pause();\n"
		rows  = "0|40\n1|40\n2|40\n"
		pause = "SELECT pg_advisory_lock(1)"
		goOn  = "; SELECT pg_advisory_unlock(1)"
	)
	for name, c := range map[string]struct{ queries, before, during, want string }{
		"committed rows reach a writer": {
			slow + total + "INSERT INTO done TABLE queue; TRUNCATE queue; SELECT count(*) FROM done;",
			pause, "INSERT INTO queue VALUES (2), (3)", rows + "0\n120\n3\n",
		},
		"an upsert meets a newer row": {
			slow + total + "INSERT INTO done VALUES (1) ON CONFLICT (id) DO UPDATE SET id = 2 RETURNING id;",
			pause, "INSERT INTO done VALUES (1)", rows + "0\n120\n2\n",
		},
		"no query goes back in time": {
			slow + "SELECT fee FROM toll ORDER BY 1 DESC FETCH FIRST (1 + 0) ROW ONLY;" + total + "ANALYZE queue;" + total,
			pause, "UPDATE toll SET fee = 9", rows + "0\n4\n120\n540\n",
		},
		"a reload waits for the transaction": {
			slow + "TABLE queued;" + total, pause,
			"DO 'BEGIN LOCK queue NOWAIT; TRUNCATE queue; INSERT INTO queue VALUES (1); EXCEPTION WHEN lock_not_available THEN END'",
			rows + "0\n1\n120\n",
		},
		"a reload that has begun does not deadlock": {
			byGate + "TABLE queue;" + total, "BEGIN; TRUNCATE toll",
			"TRUNCATE queue; INSERT INTO queue VALUES (7); INSERT INTO toll VALUES (5, 6)", "5|6\n7\n6\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			l.reset(t, schema)
			text := l.scripts(t, c.queries, schema)[1]
			execute(t, other, c.before)
			got := l.meanwhile(t, text, func() {
				execute(t, other, c.during)
				execute(t, other, "COMMIT"+goOn)
			})
			if got != c.want+"<nil>" || !strings.Contains(text, "CREATE TEMPORARY") {
				t.Errorf("got\n%s\nwant\n%s\n%s", got, c.want, text)
			}
		})
	}
}

// The order of rows is left to TestScriptsReturnTheSameRows.
func TestRandomBatchesUnderPsql(t *testing.T) {
	l := startLive(t)
	extras := read(t, "testdata/extras.sql")
	loadShop(t, l.conn, 500)
	execute(t, l.conn, read(t, "testdata/thin-out.sql")+extras+"CREATE SCHEMA saved")
	restore, end := "CREATE OR REPLACE VIEW web_sales (sale, at_store, paid) AS SELECT id, store, amount FROM sales WHERE channel = 'web';", ""
	for _, table := range []string{"sales", "stores", "products", "customers"} {
		execute(t, l.conn, fmt.Sprintf("CREATE TABLE saved.%s AS TABLE %[1]s", table))
		restore += fmt.Sprintf("DELETE FROM %s; INSERT INTO %[1]s TABLE saved.%[1]s;", table)
		end += fmt.Sprintf("SELECT md5(string_agg(t::text, '' ORDER BY id)) FROM %s t;\n", table)
	}
	outcome := func(text string) (results [][]string) {
		execute(t, l.conn, restore)
		execute(t, l.conn, "VACUUM sales")
		out := l.psql(t.Context(), text, "")
		if !strings.HasSuffix(out, "<nil>") || strings.Contains(out, "ERROR") {
			t.Fatalf("%s\n%s", out, text)
		}
		for result := range strings.SplitSeq(out, "row") {
			results = append(results, slices.Sorted(strings.Lines(result)))
		}
		return results
	}
	shared := 0
	for seed := *firstSeed; seed < *firstSeed+uint64(*batches/2); seed++ {
		queries := randomBatch(seed) + end
		in := shop(t, queries)
		in.Schemas = append(in.Schemas, batch.File{Name: "extras.sql", Text: []byte(extras)})
		_, text := scriptOf(t, randomPlan(t, build(t, in, forScript()), rand.New(rand.NewPCG(seed, 2))))
		shared += strings.Count(text, "REPEATABLE READ")
		if diff := cmp.Diff(outcome(queries), outcome(text)); diff != "" {
			t.Fatalf("seed %d (-batch +script):\n%.3000s\n%s", seed, diff, text)
		}
	}
	if t.Logf("%d transactions", shared); shared < *batches/8 {
		t.Error("too few batches share")
	}
}
