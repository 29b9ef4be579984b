CREATE TABLE category (
  id        INT PRIMARY KEY AUTO_INCREMENT,
  parent_id INT,
  name      VARCHAR(32) NOT NULL,
  KEY (parent_id)
);

CREATE TABLE item (
  id          BIGINT PRIMARY KEY,
  category_id INT NOT NULL,
  title       VARCHAR(200) NOT NULL,
  sell_point  VARCHAR(500),
  brand       VARCHAR(32) NOT NULL,
  price       INT NOT NULL COMMENT 'in fen',
  stock       INT NOT NULL,
  sales       INT NOT NULL,
  is_deleted  TINYINT NOT NULL DEFAULT 0,
  created     DATETIME NOT NULL,
  FOREIGN KEY (category_id) REFERENCES category (id)
);

CREATE TABLE tag (
  id   INT PRIMARY KEY AUTO_INCREMENT,
  name VARCHAR(32) NOT NULL
);

CREATE TABLE item_tag (
  item_id BIGINT NOT NULL,
  tag_id  INT NOT NULL,
  PRIMARY KEY (item_id, tag_id),
  FOREIGN KEY (item_id) REFERENCES item (id) ON DELETE CASCADE,
  FOREIGN KEY (tag_id) REFERENCES tag (id) ON DELETE CASCADE
);
