-- A view reads with its owner's rights.
CREATE TABLE pay (clerk text, team int, amount int);
CREATE TABLE secret (team int, bonus int);
ALTER TABLE pay ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON pay USING (clerk = current_user);
CREATE VIEW payroll AS SELECT team, amount FROM pay;
CREATE VIEW bonuses AS SELECT team, sum(bonus) AS bonus FROM secret GROUP BY 1;
CREATE VIEW lottery AS SELECT team FROM payroll WHERE random() < 2;
INSERT INTO pay SELECT CASE WHEN i % 5 = 0 THEN 'clerk' END, i % 3, i FROM generate_series(1, 90) i;
INSERT INTO secret VALUES (1, 5), (2, 6);
GRANT SELECT ON pay, payroll, bonuses, lottery TO clerk;
-- session
SET ROLE clerk;
-- queries
SELECT team, sum(amount) FROM pay GROUP BY 1; -- shared
SELECT team, sum(amount) FROM payroll GROUP BY 1; -- shared
SELECT count(*) FROM payroll; -- shared
SELECT team, bonus, count(*) FROM payroll JOIN bonuses USING (team) GROUP BY 1, 2; -- shared
SELECT count(*) FROM lottery; -- opaque: in the view lottery, random() is volatile
