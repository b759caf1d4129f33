global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yaml]

scrape_configs:
  - job_name: balcao
    # Docker answers a service's name with the address of every replica.
    dns_sd_configs:
      - names: [gateway, directory, ingest, assignment, routing, metrics]
        type: A
        port: 9464
        refresh_interval: 15s
    # The dashboard and the alerts take `job` to be the process's name.
    relabel_configs:
      - source_labels: [__meta_dns_name]
        target_label: job
