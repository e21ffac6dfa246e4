apiVersion: 1
providers:
  - name: busyaces
    type: file
    options:
      path: /etc/grafana/provisioning/dashboards
