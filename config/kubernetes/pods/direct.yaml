# Undoes through-usher.yaml.
spec:
  template:
    spec:
      containers:
        - name: main
          env:
            - {name: KUBERNETES_SERVICE_HOST, $patch: delete}
            - {name: KUBERNETES_SERVICE_PORT, $patch: delete}
