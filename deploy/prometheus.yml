global:
  scrape_interval: 30s
  scrape_timeout: 25s

# Only the app: it reads the workers' figures from the ledger.
scrape_configs:
  - job_name: oddsmith
    authorization:
      credentials_file: /run/secrets/prometheus_token
    static_configs:
      - targets: ["app:8765"]
