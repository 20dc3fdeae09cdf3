# For a cluster with the Prometheus Operator.
resources: [../../base, servicemonitor.yaml]
