-- coplan: name pinned; join-order p, st, s
SELECT count(*) FROM sales s JOIN stores st ON st.id = s.store JOIN products p ON p.id = s.product JOIN customers c ON c.id = s.customer;
