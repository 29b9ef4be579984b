# MySQL, sluice, Prometheus and Grafana. See ../README.md.
name: sluice

services:
  mysql:
    image: mysql:8.4
    environment:
      MYSQL_ROOT_PASSWORD: ${MYSQL_ROOT_PASSWORD:?put it in .env}
      MYSQL_DATABASE: shop
      MYSQL_USER: sluice
      MYSQL_PASSWORD: ${MYSQL_PASSWORD:?put it in .env}
    volumes:
      - ./shop.sql:/docker-entrypoint-initdb.d/shop.sql:ro
      - mysql:/var/lib/mysql
    healthcheck:
      # Over TCP, which stays closed until shop.sql has run.
      test: [CMD, mysqladmin, ping, --host=127.0.0.1]
      interval: 5s
      retries: 30

  sluice:
    build: ../..
    depends_on:
      mysql: {condition: service_healthy}
    environment:
      MYSQL_PASSWORD: ${MYSQL_PASSWORD}
      ADMIN_KEY: ${ADMIN_KEY:?put it in .env}
      READ_KEY: ${READ_KEY:?put it in .env}
    ports: ["127.0.0.1:8983:8983"]
    volumes:
      - ./sluice.yaml:/etc/sluice/sluice.yaml:ro
      - sluice:/var/lib/sluice
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    secrets: [read_key]
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../prometheus/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?put it in .env}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/sluice.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./datasource.yml:/etc/grafana/provisioning/datasources/prometheus.yml:ro
      - ../grafana/sluice.json:/etc/grafana/sluice.json:ro

secrets:
  read_key: {environment: READ_KEY}

volumes:
  mysql:
  sluice:
  prometheus:
