apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: usher-impersonation}
rules:
  - apiGroups: [""]
    resources: [users, groups, serviceaccounts]
    verbs: [impersonate]
  - apiGroups: [authentication.k8s.io]
    resources: [uids, userextras/authentication.kubernetes.io/credential-id]
    verbs: [impersonate]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: usher-impersonation}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: usher-impersonation}
subjects: [{kind: ServiceAccount, name: usher, namespace: usher-system}]
