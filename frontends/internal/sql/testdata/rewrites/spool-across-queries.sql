-- coplan: name median
SELECT p.category, percentile_disc(0.5) WITHIN GROUP (ORDER BY s.amount)
FROM sales s JOIN products p ON p.id = s.product WHERE s.amount > 90 GROUP BY p.category;

-- coplan: name largest
SELECT sales.id, name, amount FROM products, sales WHERE 90 < amount AND product = products.id ORDER BY amount DESC, sales.id LIMIT 5;
