# Only for a Grafana that has no Prometheus yet: the dashboards work with any.
apiVersion: 1
datasources:
  - name: Prometheus
    type: prometheus
    access: proxy
    url: http://127.0.0.1:9090
    jsonData:
      # The scrape interval, from which Grafana works out the windows of rates.
      timeInterval: 15s
