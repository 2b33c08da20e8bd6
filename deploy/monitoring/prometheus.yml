# A Prometheus configuration for a fleet. The alert rules expect the job's name.
rule_files:
  - alerts.yml

scrape_configs:
  - job_name: tickrelay
    scrape_interval: 15s
    static_configs:
      - targets: ["127.0.0.1:8780"]
    # With [status] token_file:
    # authorization:
    #   credentials_file: /etc/prometheus/tickrelay.token
  # Where there are WebSocket gateways:
  # - job_name: tickrelay-gateway
  #   static_configs:
  #     - targets: ["127.0.0.1:8781"]
