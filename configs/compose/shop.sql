SET NAMES utf8mb4;

-- The image gives the user every right on the database. sluice needs three.
REVOKE ALL PRIVILEGES, GRANT OPTION FROM sluice;
GRANT SELECT ON shop.* TO sluice;
GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO sluice;

CREATE TABLE shop.item (
  id    BIGINT PRIMARY KEY AUTO_INCREMENT,
  title VARCHAR(200) NOT NULL,
  price DECIMAL(10, 2) NOT NULL
);

INSERT INTO shop.item (title, price) VALUES
  ('无线蓝牙耳机 主动降噪', 299.00),
  ('不锈钢保温杯 500ml', 79.90),
  ('Mechanical keyboard with backlight', 459.00);
