apiVersion: v1
kind: Namespace
metadata:
  name: usher-system
  labels: {pod-security.kubernetes.io/enforce: restricted}
