apiVersion: usher.internal/v1
kind: Override
metadata: {name: calm-agents}
spec:
  selector: userAgent=vector,verb in (list,watch)
  priority: 10
  maxInFlight: 2
---
apiVersion: usher.internal/v1
kind: Override
metadata: {name: pace-ci}
spec:
  selector: group=system:serviceaccounts:ci
  priority: 20
  requestsPerSecond: 12.5
  maxWatches: 50
  per: user
---
apiVersion: usher.internal/v1
kind: Override
metadata: {name: long-gone}
spec: {users: [alice], deny: true, ttl: 1s}
---
apiVersion: usher.internal/v1
kind: Override
metadata: {name: wrong-key}
spec: {selector: namespace=shop, priority: 20, maxInFlight: 1}
