-- coplan: name by-region; every 15m
SELECT st.region, sum(s.amount) AS revenue, count(*) AS sales
FROM sales s JOIN stores st ON st.id = s.store JOIN products p ON p.id = s.product
WHERE s.day >= date '2025-01-01'
GROUP BY st.region
ORDER BY revenue DESC;

-- coplan: name by-category; every 15m
SELECT category, sum(amount - quantity * cost) AS margin, avg(amount) AS mean_sale
FROM products, sales, stores
WHERE products.id = product AND stores.id = store AND day >= date '2025-01-01'
GROUP BY category
ORDER BY margin DESC;

-- coplan: name web-by-month; every 15m
SELECT date_trunc('month', s.day) AS month, p.category, sum(s.amount) AS revenue
FROM sales s JOIN products p ON p.id = s.product JOIN stores st ON st.id = s.store
WHERE s.day >= date '2025-01-01' AND s.channel = 'web'
GROUP BY 1, 2
ORDER BY 1, 2;

-- coplan: name north-channels; every 15m
SELECT s.channel, sum(s.quantity) AS items, max(s.amount) AS largest
FROM sales s JOIN stores st ON st.id = s.store JOIN products p ON p.id = s.product
WHERE s.day >= date '2025-01-01' AND st.region = 'north'
GROUP BY s.channel
ORDER BY s.channel;

-- coplan: name category-ranks; every 15m
WITH totals AS (
    SELECT st.region, p.category, sum(s.amount) AS revenue
    FROM sales s JOIN stores st ON st.id = s.store JOIN products p ON p.id = s.product
    WHERE s.day >= date '2025-01-01'
    GROUP BY st.region, p.category
)
SELECT region, category, revenue, rank() OVER (PARTITION BY region ORDER BY revenue DESC)
FROM totals
ORDER BY region, rank;

-- coplan: name channel-mix; every 15m
SELECT st.region, count(*) FILTER (WHERE s.channel = 'web') AS web, count(*) AS sales, avg(s.amount) AS mean_sale
FROM stores st JOIN sales s ON s.store = st.id JOIN products p ON p.id = s.product
WHERE s.day >= date '2025-01-01'
GROUP BY st.region
ORDER BY st.region;

-- coplan: name thin-margins; every 15m
SELECT p.category, s.channel, sum(s.amount - s.quantity * p.cost) AS margin
FROM sales s JOIN products p ON p.id = s.product JOIN stores st ON st.id = s.store
WHERE s.day >= date '2025-01-01'
GROUP BY p.category, s.channel
HAVING sum(s.amount - s.quantity * p.cost) < 0.45 * sum(s.amount)
ORDER BY p.category, s.channel;

-- coplan: name best-customers; every 15m
WITH spending AS (
    SELECT customer, sum(amount) AS total FROM sales WHERE customer IS NOT NULL GROUP BY customer
)
SELECT c.id, c.name, total
FROM spending JOIN customers c ON c.id = spending.customer
WHERE total > 1.2 * (SELECT avg(total) FROM spending)
ORDER BY total DESC, c.id
LIMIT 10;
