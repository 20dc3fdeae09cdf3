# An example for flowControl.policy. These are ordinary Kubernetes objects, so `kubectl apply -f`
# takes the file too. Files replace the cluster's policy whole: to start from the one in force, use
#   kubectl get flowschemas,prioritylevelconfigurations -o yaml > policy.yaml
# The mandatory "exempt" and "catch-all" objects are supplied if they are missing.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: control-plane}
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 60
    lendablePercent: 25
    limitResponse:
      type: Queue
      queuing: {queues: 64, handSize: 6, queueLengthLimit: 50}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: tenants}
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 100
    lendablePercent: 75
    limitResponse:
      type: Queue
      queuing: {queues: 128, handSize: 6, queueLengthLimit: 50}
---
# Nodes and the built-in controllers have a level of their own.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: control-plane}
spec:
  matchingPrecedence: 500
  priorityLevelConfiguration: {name: control-plane}
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects:
        - {kind: Group, group: {name: "system:nodes"}}
        - {kind: User, user: {name: "system:kube-controller-manager"}}
        - {kind: User, user: {name: "system:kube-scheduler"}}
        - {kind: ServiceAccount, serviceAccount: {namespace: kube-system, name: "*"}}
      resourceRules:
        - {verbs: ["*"], apiGroups: ["*"], resources: ["*"], namespaces: ["*"], clusterScope: true}
      nonResourceRules:
        - {verbs: ["*"], nonResourceURLs: ["*"]}
---
# Everyone else shares the other, each user fairly.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: tenants}
spec:
  matchingPrecedence: 9000
  priorityLevelConfiguration: {name: tenants}
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects:
        - {kind: Group, group: {name: "system:authenticated"}}
        - {kind: Group, group: {name: "system:unauthenticated"}}
      resourceRules:
        - {verbs: ["*"], apiGroups: ["*"], resources: ["*"], namespaces: ["*"], clusterScope: true}
      nonResourceRules:
        - {verbs: ["*"], nonResourceURLs: ["*"]}
