mysql: {address: "mysql:3306", user: sluice, password: "${MYSQL_PASSWORD}", database: shop}
listen: 0.0.0.0:8983
keys:
  - {key: "${ADMIN_KEY}", role: admin}
  - {key: "${READ_KEY}", role: read}
indexes:
  items: {table: item}
