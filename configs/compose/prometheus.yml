global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: sluice
    static_configs:
      - targets: ["sluice:8983"]
    authorization:
      credentials_file: /run/secrets/read_key
