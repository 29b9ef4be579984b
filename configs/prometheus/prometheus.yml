global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: sluice # the alert SluiceDown looks for this name
    static_configs:
      - targets: ["127.0.0.1:8983"]
    # With `keys`, give Prometheus a read key that is not limited to some indexes:
    # authorization:
    #   credentials_file: /etc/prometheus/sluice.key
