apiVersion: 1
providers:
  - name: balcao
    type: file
    options:
      path: /etc/grafana/dashboards
