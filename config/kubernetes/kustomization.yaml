# `kubectl apply -k config/kubernetes`. docs/deployment.md has the steps, and the Secrets to make.
resources: [base]
images:
  - {name: usher, newName: usher, newTag: 0.1.0}
