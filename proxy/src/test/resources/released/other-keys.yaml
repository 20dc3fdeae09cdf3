# The keys that usher.yaml leaves out, or cannot have beside its own.
listen:
  address: "127.0.0.1:0"
  tls: {cert: server.crt, key: server.key}
  clientCA: ca.crt
  proxyProtocolFrom: [10.0.0.0/24]
admin:
  address: "127.0.0.1:0"
  tls: {cert: server.crt, key: server.key}
  tokenFile: token
stateDir: other-state
upstream:
  kubeconfig: kubeconfig.yaml
  context: released
  servers: [{url: "${server}"}]
identity:
  frontProxy: {cert: front-proxy.crt, key: front-proxy.key}
flowControl:
  seats: 1
  policy: [policy.yaml]
  observe: true
