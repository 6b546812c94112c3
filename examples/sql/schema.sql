-- A chain of shops. data.sql fills it.
CREATE TABLE stores (
    id     integer PRIMARY KEY,
    name   text NOT NULL,
    region text,
    opened date NOT NULL
);

CREATE TABLE products (
    id       integer PRIMARY KEY,
    name     text NOT NULL,
    category text NOT NULL,
    cost     numeric(10, 2)
);

CREATE TABLE customers (
    id      integer PRIMARY KEY,
    name    text NOT NULL,
    segment text,
    home    integer REFERENCES stores
);

CREATE TABLE sales (
    id       bigint PRIMARY KEY,
    day      date NOT NULL,
    store    integer NOT NULL REFERENCES stores,
    product  integer NOT NULL REFERENCES products,
    customer integer REFERENCES customers,
    channel  text NOT NULL,
    quantity integer NOT NULL,
    amount   numeric(12, 2),
    note     text
);
