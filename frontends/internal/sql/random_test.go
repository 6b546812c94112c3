//go:build unix

package sql_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// generator writes queries over the shop. Those of one batch draw on a few
// joins and filters, under other aliases and in other orders, so that they overlap.
type generator struct {
	*rand.Rand
	joins   [][]string
	filters []string
	aliases int
}

// Conditions and values over sales {s}, stores {t}, products {p} and customers {c}.
var (
	joinConditions = map[string][]string{
		"t": {"{t}.id = {s}.store", "{s}.store = {t}.id AND {t}.opened < date '2019-01-01'", "{t}.id = {s}.product"},
		"p": {"{s}.product = {p}.id", "{s}.product = {p}.id AND {p}.cost > {s}.quantity", "{p}.id = {s}.product AND {s}.channel = 'web'"},
		"c": {"{c}.id = {s}.customer", "{s}.customer = {c}.id AND {c}.segment <> 'staff'", "{c}.home = {s}.store"},
	}
	tableNames = map[string]string{"t": "stores", "p": "products", "c": "customers"}
	conditions = []string{
		"{s}.day >= date '2024-07-01'", "{s}.channel = 'web'", "{s}.channel IN ('till', 'phone')", "{s}.amount BETWEEN 10 AND 80",
		"{s}.note IS NULL", "NOT {s}.amount > 70", "{t}.region <> 'north'", "{t}.region IS NULL", "{p}.category LIKE '%o%'", "{p}.cost < 15",
		"{c}.segment IS DISTINCT FROM 'trade'", "({t}.region = 'east' AND {s}.quantity > 1 OR {t}.region = 'west' AND {s}.quantity < 4)",
		"({s}.quantity > 0 AND {p}.cost > 9 OR {s}.quantity > 0 AND {s}.amount IS NULL)", "{c}.home = {t}.id",
		"{s}.customer IN (SELECT id FROM customers WHERE segment = 'staff' OR home < 9)",
		"{s}.store NOT IN (SELECT home FROM customers WHERE id < 6)", "coalesce({c}.home NOT IN (SELECT home FROM customers), true)",
		"EXISTS (SELECT FROM sales x WHERE x.customer = {s}.customer AND x.id <> {s}.id)",
		"NOT EXISTS (SELECT 1 FROM customers x JOIN stores y ON y.id = x.home WHERE x.id = {s}.customer AND y.region = 'north')",
		"NOT EXISTS (SELECT 1 FROM stores x WHERE x.id = {c}.home AND x.region IS NULL)",
		"{s}.amount > (SELECT avg(amount) FROM sales)", "{s}.amount <= (SELECT avg(x.amount) FROM sales x WHERE x.store = {s}.store)",
		"(SELECT count(*) FROM sales x WHERE x.customer = {c}.id AND x.channel = 'web') < 3",
		"({s}.quantity = 0 OR EXISTS (SELECT FROM products x WHERE x.id = {s}.product AND x.cost > 8))",
	}
	groupKeys = []string{
		"{s}.channel", "{s}.quantity", "{s}.store", "extract(year FROM {s}.day)", "{s}.amount > 50", "{t}.region",
		"{p}.category", "{c}.segment", "coalesce({c}.segment, 'none')", "upper({t}.region)",
	}
	measures = []string{
		"count(*)", "count({s}.amount)", "sum({s}.amount)", "sum({s}.quantity)", "sum({s}.id)", "avg({s}.amount)", "avg({s}.quantity)",
		"min({s}.day)", "max({s}.note)", "count(DISTINCT {s}.channel)", "count(DISTINCT {t}.region) FILTER (WHERE {s}.quantity > 2)",
		"sum({s}.amount) FILTER (WHERE {s}.channel = 'web')", "sum({s}.quantity * {p}.cost)", "bool_or({s}.amount > 95)", "count({c}.id)",
		"sum(CASE WHEN {t}.region = 'south' THEN 1 ELSE 0 END)", "sum({s}.quantity * 2)", "sum(DISTINCT {s}.quantity)",
	}
)

// writers change what the queries read, or how they read it.
var writers = []string{
	"INSERT INTO products SELECT max(id) + 1, 'new', 'tools', count(*) FROM products RETURNING cost",
	"INSERT INTO sales SELECT max(id) + 1, '2025-01-01', 1, 1, 1, 'web', count(*) % 5, 9 FROM sales",
	"UPDATE sales SET amount = amount + 1, channel = 'web' WHERE id % 3 = 0",
	"DELETE FROM sales WHERE id % 11 = (SELECT count(*) % 11 FROM sales)",
	"WITH moved AS (UPDATE customers SET home = 1 WHERE id < 9 RETURNING id) SELECT count(*) FROM moved",
	"CREATE OR REPLACE VIEW web_sales (sale, at_store, paid) AS SELECT id, store, amount FROM sales WHERE channel = 'till'",
	"DO 'BEGIN UPDATE stores SET region = ''east'' WHERE id < 9; END'",
	"SET DateStyle = German",
}

func randomBatch(seed uint64) string {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	for range 2 {
		var join []string
		for _, table := range []string{"t", "p", "c"} {
			if g.IntN(3) > 0 {
				kind := g.pick("JOIN", "JOIN", "JOIN", "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN")
				join = append(join, fmt.Sprintf("%s %s {%s} ON %s", kind, g.table(table), table, g.pick(joinConditions[table]...)))
			}
		}
		g.joins = append(g.joins, join)
	}
	for range 5 {
		g.filters = append(g.filters, g.pick(conditions...))
	}
	var text strings.Builder
	for range 3 + g.IntN(4) {
		text.WriteString(g.query() + ";\n")
		if g.IntN(4) == 0 {
			hazard := g.hazard() + ";\n"
			text.WriteString(hazard + hazard)
		}
		if g.IntN(4) == 0 {
			text.WriteString(g.pick(writers...) + ";\n")
		}
	}
	return text.String()
}

func (g *generator) pick(from ...string) string { return from[g.IntN(len(from))] }

// table is a table, or a subquery with its columns, some of them computed.
func (g *generator) table(letter string) string {
	if g.IntN(4) > 0 {
		return tableNames[letter]
	}
	return map[string]string{
		"t": "(SELECT id, coalesce(region, 'east') AS region, opened FROM stores WHERE id % 7 > 0)",
		"p": "(SELECT id, 'tools' AS category, max(cost) AS cost FROM products GROUP BY id)",
		"c": "(SELECT a.id, a.segment, b.id AS home FROM customers a LEFT JOIN stores b ON b.id = a.home AND b.region <> 'west')",
	}[letter]
}

// source is a FROM and WHERE clause.
type source struct {
	*generator
	text  string
	names *strings.Replacer
}

func (g *generator) source() source {
	join := append([]string(nil), g.joins[g.IntN(len(g.joins))]...)
	if g.IntN(3) == 0 {
		g.Shuffle(len(join), func(i, j int) { join[i], join[j] = join[j], join[i] })
	}
	g.aliases++
	s := source{generator: g, text: "FROM sales {s} " + strings.Join(join, " ")}
	var pairs []string
	for _, letter := range []string{"s", "t", "p", "c"} {
		if strings.Contains(s.text, "{"+letter+"}") {
			pairs = append(pairs, "{"+letter+"}", fmt.Sprint(letter, g.aliases))
		}
	}
	s.names = strings.NewReplacer(pairs...)
	s.text = s.names.Replace(s.text)
	if where := s.some(g.IntN(3), g.filters); len(where) > 0 {
		s.text += " WHERE " + strings.Join(where, " AND ")
	}
	return s
}

// some picks up to n of the templates that fit the source.
func (s source) some(n int, templates []string) []string {
	var picked []string
	for _, i := range s.Perm(len(templates)) {
		if text := s.names.Replace(templates[i]); len(picked) < n && !strings.Contains(text, "{") {
			picked = append(picked, text)
		}
	}
	return picked
}

// totals is a query with the columns k, a text, and n, a number.
func (g *generator) totals() string {
	s := g.source()
	key, measure := s.some(1, groupKeys)[0], s.some(1, []string{"count(*)", "sum({s}.amount)", "avg({s}.quantity)", "count({s}.note)"})[0]
	return fmt.Sprintf("SELECT (%s)::text AS k, %s AS n %s GROUP BY %s", key, measure, s.text, key)
}

func (g *generator) aggregate() string {
	s := g.source()
	keys := s.some(g.IntN(3), groupKeys)
	text := fmt.Sprintf("SELECT %s %s", strings.Join(append(keys, s.some(1+g.IntN(3), measures)...), ", "), s.text)
	if len(keys) > 0 {
		text += " GROUP BY " + strings.Join(keys, ", ")
	}
	return text + g.pick("", "", " HAVING count(*) > 3", " ORDER BY 1 DESC", " ORDER BY 1 NULLS FIRST")
}

func (g *generator) query() string {
	s := g.source()
	keys := s.some(2, groupKeys)
	switch g.IntN(16) {
	case 0:
		return fmt.Sprintf("SELECT %s %s %s", g.pick("", "DISTINCT"), strings.Join(keys, ", "), s.text)
	case 1:
		return fmt.Sprintf("SELECT %s %s ORDER BY 1 DESC, 2 %s", strings.Join(keys, ", "), s.text, g.pick("LIMIT 25", "LIMIT 9 OFFSET 4", "FETCH FIRST 3 ROWS WITH TIES"))
	case 2:
		frame := g.pick("", "GROUPS BETWEEN 1 PRECEDING AND CURRENT ROW", "RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING EXCLUDE GROUP")
		return s.names.Replace(fmt.Sprintf("SELECT * FROM (SELECT %[1]s AS k, sum({s}.amount) OVER (PARTITION BY %[1]s ORDER BY %[2]s %[3]s), dense_rank() OVER (PARTITION BY {s}.channel ORDER BY %[2]s) AS r, {s}.channel %[4]s) w WHERE %[5]s",
			keys[0], keys[1], frame, s.text, g.pick("r <= 2", "channel <> 'till'", "k IS NOT NULL")))
	case 3:
		return fmt.Sprintf("(%s) %s (%s)", g.totals(), g.pick("UNION", "UNION ALL", "EXCEPT ALL", "EXCEPT"), g.totals())
	case 4:
		return fmt.Sprintf("WITH w AS (%s) SELECT a.k, a.n, b.n FROM w a %s w b ON a.k = b.k AND a.n >= (SELECT min(n) FROM w)", g.totals(), g.pick("JOIN", "LEFT JOIN", "FULL JOIN"))
	case 5:
		return fmt.Sprintf("SELECT * FROM (%s) a %s (%s) b USING (k) WHERE k IS DISTINCT FROM 'web'", g.totals(), g.pick("LEFT JOIN", "RIGHT JOIN", "FULL JOIN"), g.totals())
	case 6:
		return s.names.Replace(fmt.Sprintf("SELECT %s, (SELECT %s FROM sales x WHERE x.customer = {s}.customer AND x.quantity > 3) %s", keys[0], g.pick("count(*)", "sum(x.amount)", "1 + count(x.note)"), s.text))
	case 7: // Some readers have no use for the subquery, or for the left join.
		return fmt.Sprintf("SELECT %s FROM (SELECT k, n, (SELECT sum(amount) FROM sales) AS total FROM (%s) a) b "+
			"LEFT JOIN (SELECT channel, count(*) FROM sales GROUP BY 1) c ON channel = k",
			g.pick("k", "n, total", "k, count", "*"), g.totals())
	case 8:
		return fmt.Sprintf("SELECT * FROM (%s) a WHERE (SELECT count(*) FROM stores) > %d", g.totals(), 1000*g.IntN(2))
	}
	return g.aggregate()
}

// hazard is a statement whose rows a careless rewrite would change, or that it would make fail.
func (g *generator) hazard() string {
	s := g.source()
	return s.names.Replace(strings.ReplaceAll(g.pick(
		// A division by zero under a guard.
		"SELECT CASE WHEN (SELECT min(quantity) FROM sales) > 0 THEN (SELECT sum({s}.amount / {s}.quantity) {from}) END",
		"SELECT count(DISTINCT 12 / {s}.quantity) FILTER (WHERE {s}.quantity > 0) {from}",
		"SELECT store, sum(price) FILTER (WHERE quantity > 0), (SELECT count(*) {from}) FROM unit_prices GROUP BY 1",
		// Ties and floating-point sums in a WITH query that is read twice.
		"WITH w AS (SELECT {s}.store, row_number() OVER (PARTITION BY {s}.store ORDER BY {s}.quantity) AS n, {s}.id {from}) "+
			"SELECT count(*) FROM (SELECT * FROM w WHERE store = 3 EXCEPT ALL SELECT * FROM w) x",
		"WITH w AS (SELECT sum({s}.amount::float8 / 7) AS total {from} GROUP BY {s}.store) "+
			"SELECT count(*) > 0 FROM w WHERE total = (SELECT max(total) FROM w)",
		// Two types, and collations.
		"SELECT * FROM (SELECT {s}.quantity AS k, count(*) {from} GROUP BY 1) a "+
			g.pick("", "LEFT", "RIGHT", "FULL")+" JOIN (SELECT id * 1.0 AS k FROM stores) b USING (k)",
		`SELECT max({s}.channel COLLATE "C") < 'Z' COLLATE "C", min({s}.channel) COLLATE "en-x-icu" < 'Z' {from}`,
		// A view, and a name with a line break.
		"SELECT at_store, count(*) AS \"two\nlines\" FROM web_sales WHERE sale IN (SELECT {s}.id {from}) GROUP BY 1",
	), "{from}", s.text))
}
