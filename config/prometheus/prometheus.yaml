# Scrapes one usher on this machine:  prometheus --config.file=config/prometheus/prometheus.yaml

global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - records.yaml
  - alerts.yaml

scrape_configs:
  # The alerts look for this job name. List the admin port of every replica; /metrics needs no token.
  - job_name: usher
    static_configs:
      - targets: ["127.0.0.1:8444"]
