-- coplan: name above-average; join-order as planned
SELECT s.id FROM sales s JOIN customers c ON c.id = s.customer
WHERE s.amount > (SELECT avg(x.amount) FROM sales x WHERE x.store = s.store)
  AND NOT EXISTS (SELECT FROM stores WHERE id = c.home AND region = 'north');
