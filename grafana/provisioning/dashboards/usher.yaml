apiVersion: 1
providers:
  - name: usher
    type: file
    folder: usher
    options:
      # Where grafana/dashboards is copied or mounted.
      path: /var/lib/grafana/dashboards/usher
