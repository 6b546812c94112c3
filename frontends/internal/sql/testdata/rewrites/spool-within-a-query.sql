-- coplan: name pairs
SELECT st.name, a.amount, b.amount
FROM stores st JOIN sales a ON a.store = st.id JOIN sales b ON b.customer = a.customer AND b.day = a.day
WHERE a.amount > 90 AND b.amount > 90;
