-- coplan: name hurried; every 1m; latency 200ms
SELECT st.region, sum(s.amount) FROM sales s JOIN stores st ON st.id = s.store GROUP BY st.region;
