# Lets usher forward callers with a certificate, without a front-proxy certificate of its own.
# This right equals cluster-admin; docs/identity.md compares the two ways.
resources: [../../base, rbac.yaml]
