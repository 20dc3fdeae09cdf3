listen: {address: "127.0.0.1:0"}
admin: {address: "127.0.0.1:0"}
stateDir: state
upstream:
  kubeconfig: kubeconfig.yaml
  context: released
  servers: [{url: "${server}", zone: east}]
  spread: {by: zone, maxSkew: 7}
flowControl:
  seats: auto
  watchLimits: {perCredential: 3, total: 5}
overrides:
  files: [overrides.yaml]
  selectorKeys: {10: [userAgent, verb], 20: [group]}
replicas: {namespace: released}
accessLog: access.log
shutdown: {delay: 0s, grace: 1s}
