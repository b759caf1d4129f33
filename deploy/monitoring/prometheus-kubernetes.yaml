# To merge into the configuration of a Prometheus in the namespace `monitoring`, which the network policies let in.
rule_files: [alerts.yaml]

scrape_configs:
  - job_name: balcao
    scrape_interval: 15s
    kubernetes_sd_configs:
      - role: pod
        namespaces:
          names: [balcao]
    relabel_configs:
      - source_labels: [__meta_kubernetes_pod_container_port_name]
        regex: monitor
        action: keep
      # The dashboard and the alerts take `job` to be the process's name.
      - source_labels: [__meta_kubernetes_pod_label_app_kubernetes_io_name]
        target_label: job
      - source_labels: [__meta_kubernetes_pod_name]
        target_label: instance
