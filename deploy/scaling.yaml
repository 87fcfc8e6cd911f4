apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: taskbag
spec:
  secretTargetRef:
    - { parameter: token, name: taskbag-tokens, key: TASKBAG_READ_TOKEN }
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: taskbag-worker
spec:
  scaleTargetRef: { name: taskbag-worker }
  minReplicaCount: 0
  maxReplicaCount: 25
  pollingInterval: 15
  cooldownPeriod: 300
  triggers:
    - type: metrics-api
      metadata:
        url: http://taskbag.taskbag.svc:8080/api/v1/demand
        valueLocation: wanted
        # `wanted` counts slots, and each worker has this many.
        targetValue: "4"
        authMode: bearer
      authenticationRef: { name: taskbag }
