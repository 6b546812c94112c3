-- A table that keeps growing; stream-stats.json says how fast.

-- coplan: ordered by at
CREATE TABLE clicks (at timestamptz NOT NULL, page text, country text, visitor bigint);
