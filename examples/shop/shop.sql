-- A small shop to open previews of. Every value is made up by formula.
CREATE TABLE customers (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  email TEXT NOT NULL UNIQUE,
  phone TEXT,
  referred_by INTEGER REFERENCES customers
);

CREATE TABLE products (
  id INTEGER PRIMARY KEY,
  title TEXT NOT NULL,
  price_cents INTEGER NOT NULL CHECK (price_cents > 0)
);

CREATE TABLE orders (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  customer_id INTEGER NOT NULL REFERENCES customers,
  placed_on TEXT NOT NULL,
  note TEXT
);
CREATE INDEX orders_by_customer ON orders (customer_id);

CREATE TABLE order_lines (
  order_id INTEGER NOT NULL REFERENCES orders,
  product_id INTEGER NOT NULL REFERENCES products,
  quantity INTEGER NOT NULL,
  PRIMARY KEY (order_id, product_id)
);

-- participantDids is what a preview redacts by default, and the summary holds a copy of one.
CREATE TABLE support_chats (
  id INTEGER PRIMARY KEY,
  order_id INTEGER NOT NULL REFERENCES orders,
  participantDids TEXT,
  summary TEXT NOT NULL
);

CREATE VIEW order_totals AS
SELECT order_id, sum(quantity * price_cents) AS total_cents
FROM order_lines JOIN products ON products.id = product_id
GROUP BY order_id;

CREATE TEMP VIEW numbers AS
WITH RECURSIVE counter (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < 600)
SELECT n FROM counter;

INSERT INTO customers
SELECT n, 'Customer ' || n, 'customer-' || n || '@example.com', printf('+1-202-555-01%02d', n % 100),
  iif(n % 10 = 0, n / 2, NULL)
FROM numbers WHERE n <= 200;

INSERT INTO products
SELECT n, 'Product ' || n, 199 + n * 350 FROM numbers WHERE n <= 30;

INSERT INTO orders
SELECT n, 1 + n * 37 % 200, date('2025-01-01', '+' || (n / 2) || ' days'),
  iif(n % 5 = 0, 'Send the receipt to customer-' || (1 + n * 37 % 200) || '@example.com', NULL)
FROM numbers;

INSERT INTO order_lines
SELECT orders.id, 1 + (orders.id * 7 + n * 11) % 30, 1 + (orders.id + n) % 4
FROM orders JOIN numbers ON n <= 1 + orders.id % 3;

INSERT INTO support_chats (order_id, participantDids, summary)
SELECT id, json_array('did:example:customer-' || customer_id, 'did:example:agent-' || (1 + id % 4)),
  'did:example:customer-' || customer_id || ' asked when order ' || id || ' will arrive.'
FROM orders WHERE id % 6 = 0;
