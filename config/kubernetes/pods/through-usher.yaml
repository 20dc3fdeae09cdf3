# Sends one workload's requests to usher. Put in the name of its container, then:
#   kubectl patch deployment NAME --patch-file through-usher.yaml
spec:
  template:
    spec:
      containers:
        - name: main
          env:
            - {name: KUBERNETES_SERVICE_HOST, value: usher.usher-system.svc}
            - {name: KUBERNETES_SERVICE_PORT, value: "443"}
