resources:
  - namespace.yaml
  - crd.yaml
  - rbac.yaml
  - flowschema.yaml
  - deployment.yaml
  - service.yaml
configMapGenerator:
  - name: usher
    namespace: usher-system
    files: [usher.yaml]
    # Under a fixed name, a change to upstream.servers reaches the Pods without a restart.
    options: {disableNameSuffixHash: true}
