apiVersion: 1
providers:
  - name: Oddsmith
    type: file
    options:
      path: /etc/grafana/provisioning/dashboards
