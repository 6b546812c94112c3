package sql_test

import (
	"strings"
	"testing"

	"github.com/coplan/coplan/frontends/internal/sql/batch"
	"github.com/coplan/coplan/frontends/internal/sql/rel"
)

// keyOf is the equivalence key of a query, select list included.
func keyOf(t *testing.T, query string) string {
	t.Helper()
	b, err := batch.Load(t.Context(), shop(t, query))
	if err != nil || b.Queries[0].Opaque != "" {
		t.Fatalf("%s: %v %+v", query, err, b)
	}
	q := b.Queries[0]
	shape := new(rel.Canon).Shape(q.Rel)
	key := shape.Key
	for _, e := range q.Outputs {
		key += shape.Of(e)
	}
	return key
}

func TestEveryFieldThatChangesMeaningIsInTheKey(t *testing.T) {
	const base = `
		SELECT region, sum(sum(amount)) OVER (PARTITION BY region ORDER BY channel ROWS BETWEEN 1 PRECEDING AND CURRENT ROW),
		       count(note) FILTER (WHERE quantity > 1), max(name) COLLATE "C", string_agg(note, ',' ORDER BY day), min(CAST(amount AS numeric(9, 1)))
		FROM sales s JOIN stores st ON st.id = s.store
		WHERE day < date '2025-01-01' AND note LIKE 'a%' AND EXISTS (SELECT FROM customers WHERE home = st.id)
		  AND product IN (SELECT id FROM products UNION SELECT 7) AND amount > ALL (SELECT cost FROM products) AND customer IS NULL
		GROUP BY region, channel HAVING count(*) > 2 ORDER BY 3 FETCH FIRST 5 ROWS ONLY`
	seen := map[string]string{keyOf(t, base): "the base"}
	for _, change := range [][2]string{
		{" JOIN ", " LEFT JOIN "}, {" JOIN ", " RIGHT JOIN "}, {" JOIN ", " FULL JOIN "}, {"= s.store", "= s.product"}, {"st.id = s", "st.id < s"},
		{"ROWS BETWEEN", "GROUPS BETWEEN"}, {"1 PRECEDING", "2 PRECEDING"}, {"1 PRECEDING", "UNBOUNDED PRECEDING"}, {"CURRENT ROW", "1 FOLLOWING"},
		{"CURRENT ROW", "CURRENT ROW EXCLUDE TIES"}, {"PARTITION BY region", ""}, {"BY channel", "BY channel DESC"}, {"BY channel", "BY channel NULLS FIRST"},
		{" FILTER (WHERE quantity > 1)", ""}, {"quantity > 1", "quantity >= 1"}, {"quantity > 1", "1 > quantity"}, {"count(note)", "count(DISTINCT note)"},
		{"count(note)", "count(*)"}, {"SELECT region", "SELECT DISTINCT region"}, {`"C"`, `"POSIX"`}, {` COLLATE "C"`, ""}, {"max(", "min("},
		{"BY day", "BY day DESC"}, {"','", "';'"}, {"(9, 1)", "(9, 2)"}, {"date '", "timestamp '"}, {"LIKE", "ILIKE"}, {"LIKE", "NOT LIKE"}, {"'a%'", "'A%'"},
		{"EXISTS", "NOT EXISTS"}, {"home =", "customers.id ="}, {"product IN", "product NOT IN"}, {"UNION", "UNION ALL"}, {"UNION", "EXCEPT"},
		{"> ALL", "> ANY"}, {"SELECT cost", "SELECT id"}, {"IS NULL", "IS NOT NULL"}, {"AND note", "OR note"}, {"region, channel HAVING", "region, channel, day HAVING"},
		{"> 2", "> 2.0"}, {"BY 3", "BY 3 DESC"}, {"FIRST 5", "FIRST 6"}, {"ROWS ONLY", "ROWS WITH TIES"}, {"FETCH", "OFFSET 1 FETCH"},
	} {
		key := keyOf(t, strings.Replace(base, change[0], change[1], 1))
		if other, ok := seen[key]; ok {
			t.Errorf("changing %q to %q gives the key of %s", change[0], change[1], other)
		}
		seen[key] = change[1]
	}
}

func TestSpellingIsNotInTheKey(t *testing.T) {
	for _, pair := range [][2]string{
		{"SELECT s.day FROM sales s JOIN stores t ON t.id = s.store WHERE amount > 1 AND region IN ('a', 'b')",
			"SELECT day AS d FROM stores, public.sales WHERE region IN ('b', 'a') AND 1 < amount AND store = stores.id"},
		{"WITH w AS (SELECT store AS k, amount FROM sales) SELECT k, sum(amount) FROM w WHERE k BETWEEN 1 AND 5 GROUP BY 1",
			"SELECT * FROM (SELECT store, sum(amount) FROM sales GROUP BY store) x WHERE store <= 5 AND store >= 1"},
		{"SELECT a.day FROM sales a, sales b WHERE a.store = b.product", "SELECT y.day FROM sales x, sales y WHERE y.store = x.product"},
		{"SELECT day FROM sales, stores t, customers WHERE store = t.id AND t.id = home", "SELECT day FROM sales, stores t, customers WHERE store = t.id AND store = home"},
		{"SELECT day FROM stores t LEFT JOIN sales ON store = t.id", "SELECT day FROM sales RIGHT JOIN stores ON store = stores.id"},
		{"SELECT day FROM sales WHERE store IN (SELECT id FROM stores)", "SELECT day FROM sales WHERE EXISTS (SELECT FROM stores t WHERE t.id = store)"},
	} {
		if keyOf(t, pair[0]) != keyOf(t, pair[1]) {
			t.Errorf("the keys differ:\n%s\n%s", pair[0], pair[1])
		}
	}
}
