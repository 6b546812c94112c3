-- Made-up rows in the shape of TPC-H, for the scale factor in the setting demo.scale. This is not dbgen's data.
SELECT setseed(0.5);
CREATE FUNCTION pg_temp.pick(text) RETURNS text LANGUAGE sql AS
    $$SELECT words[1 + floor(random() * cardinality(words))] FROM string_to_array($1, ',') AS words$$;
CREATE FUNCTION pg_temp.upto(int) RETURNS int LANGUAGE sql AS 'SELECT 1 + floor(random() * $1)::int';
CREATE FUNCTION pg_temp.scaled(int) RETURNS int STABLE LANGUAGE sql AS $$SELECT ($1 * current_setting('demo.scale')::numeric)::int$$;
CREATE TEMPORARY TABLE size AS SELECT pg_temp.scaled(10000) AS suppliers, pg_temp.scaled(200000) AS parts, pg_temp.scaled(150000) AS customers;

INSERT INTO region SELECT i - 1, name, 'a region' FROM unnest('{AFRICA,AMERICA,ASIA,EUROPE,MIDDLE EAST}'::text[]) WITH ORDINALITY t (name, i);
INSERT INTO nation
SELECT i, coalesce(('{KENYA,BRAZIL,JAPAN,FRANCE,SAUDI ARABIA,EGYPT,CANADA,INDIA,GERMANY}'::text[])[i + 1], 'NATION ' || i), i % 5, 'a nation'
FROM generate_series(0, 24) i;
INSERT INTO supplier
SELECT i, 'Supplier#' || i, left(md5(i::text), 25), i % 25, 10 + i % 25 || '-555-' || i, random() * 11000 - 1000,
       CASE WHEN i % 97 = 0 THEN 'Customer has Complaints' ELSE repeat(md5(i::text), 2) END
FROM size, generate_series(1, suppliers) i;
INSERT INTO part
SELECT i, pg_temp.pick('forest,green,' || repeat('red,blue,', 19) || 'tan') || ' ' || pg_temp.pick('green,' || repeat('pink,', 30) || 'rose') || ' ' || i,
       'Manufacturer#' || pg_temp.upto(5), 'Brand#' || pg_temp.upto(5) || pg_temp.upto(5),
       pg_temp.pick('STANDARD,SMALL,MEDIUM,LARGE,ECONOMY,PROMO') || pg_temp.pick(' ANODIZED, BURNISHED, PLATED, POLISHED, BRUSHED') || pg_temp.pick(' TIN, NICKEL, BRASS, STEEL, COPPER'),
       pg_temp.upto(50), pg_temp.pick('SM,LG,MED,JUMBO,WRAP') || pg_temp.pick(' CASE, BOX, BAG, JAR, PKG, PACK, CAN, DRUM'), 900 + random() * 1100, 'a part'
FROM size, generate_series(1, parts) i;
INSERT INTO partsupp
SELECT p, 1 + (p + k * (suppliers / 4) + k) % suppliers, pg_temp.upto(9999), 1 + random() * 999, repeat(md5(p::text), 4)
FROM size, generate_series(1, parts) p, generate_series(0, 3) k ORDER BY p;
INSERT INTO customer
SELECT i, 'Customer#' || i, left(md5(i::text), 25), i % 25, 10 + i % 25 || '-555-' || i, random() * 11000 - 1000,
       pg_temp.pick('AUTOMOBILE,BUILDING,FURNITURE,MACHINERY,HOUSEHOLD'), repeat(md5(i::text), 2)
FROM size, generate_series(1, customers) i;
INSERT INTO orders
SELECT i, 3 * pg_temp.upto(customers / 3) - pg_temp.upto(2), CASE WHEN random() < 0.49 THEN 'F' ELSE 'O' END, 1000 + random() * 400000,
       date '1991-12-31' + pg_temp.upto(2405), ('{1-URGENT,2-HIGH,3-MEDIUM,4-NOT SPECIFIED,5-LOW}'::text[])[pg_temp.upto(5)], 'Clerk#' || i % 1000, 0,
       CASE WHEN random() < 0.01 THEN 'special requests' ELSE md5(i::text) END
FROM size, generate_series(1, customers * 10) i;
INSERT INTO lineitem
SELECT o_orderkey, p, 1 + (p + k * (suppliers / 4) + k) % suppliers, line, quantity, quantity * (900 + random() * 1100),
       (pg_temp.upto(11) - 1) / 100.0, (pg_temp.upto(9) - 1) / 100.0,
       CASE WHEN shipped > date '1995-06-01' THEN 'N' WHEN random() < 0.5 THEN 'R' ELSE 'A' END, CASE WHEN shipped > date '1995-06-17' THEN 'O' ELSE 'F' END,
       shipped, o_orderdate + 29 + pg_temp.upto(61), shipped + pg_temp.upto(30),
       ('{DELIVER IN PERSON,COLLECT COD,NONE,TAKE BACK RETURN}'::text[])[pg_temp.upto(4)], ('{REG AIR,AIR,RAIL,SHIP,TRUCK,MAIL,FOB}'::text[])[pg_temp.upto(7)],
       'a line of an order'
FROM (
    SELECT o_orderkey, o_orderdate, line, suppliers, pg_temp.upto(parts) AS p, pg_temp.upto(4) - 1 AS k, o_orderdate + pg_temp.upto(121) AS shipped,
           CASE WHEN o_orderkey % 7000 = 6 THEN 48 ELSE pg_temp.upto(50) END AS quantity
    FROM size, orders, generate_series(1, 1 + o_orderkey % 7) line
) x;
ANALYZE;
