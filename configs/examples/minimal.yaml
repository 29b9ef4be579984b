# The least that works: every column of one table, with its type taken from MySQL.
mysql: {address: 127.0.0.1:3306, user: sluice, password: "${MYSQL_PASSWORD}", database: shop}
indexes:
  items: {table: item}
