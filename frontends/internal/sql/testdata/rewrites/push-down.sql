-- coplan: name one-store; join-order as planned
SELECT st.name, t.total
FROM (SELECT store, channel, sum(amount) AS total, max(note) FROM sales GROUP BY store, channel) t JOIN stores st ON st.id = t.store
WHERE t.channel = 'web' AND t.total > 100 AND st.region = 'north';
