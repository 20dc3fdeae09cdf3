# Sends every Pod's requests to usher, by making it the endpoints of the `kubernetes` Service.
# Put in your ushers' addresses, and read "Every Pod" in docs/deployment.md first: the API servers
# need --endpoint-reconciler-type=none, and usher must not reach them through this Service.
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: kubernetes
  namespace: default
  labels: {kubernetes.io/service-name: kubernetes}
addressType: IPv4
ports:
  - {name: https, port: 8443, protocol: TCP}
endpoints:
  - {addresses: [10.0.1.10], conditions: {ready: true}}
  - {addresses: [10.0.2.10], conditions: {ready: true}}
  - {addresses: [10.0.3.10], conditions: {ready: true}}
