apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: usher, namespace: usher-system}
spec:
  # The alerts and dashboards expect job="usher".
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: {app.kubernetes.io/name: usher, app.kubernetes.io/component: admin}
  endpoints:
    - port: admin
      scheme: https
      interval: 15s
      tlsConfig:
        serverName: usher.usher-system.svc
        ca:
          configMap: {name: kube-root-ca.crt, key: ca.crt}
