-- coplan: ordered by ts
-- coplan: ordered by ts_bucket
CREATE TABLE visits (ts bigint NOT NULL, ts_bucket bigint NOT NULL, town text, age integer);

-- coplan: ordered by id_bucket, id
CREATE TABLE members (id_bucket integer NOT NULL, id integer NOT NULL, age integer);
