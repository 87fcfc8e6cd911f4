# A pool that KEDA scales. See docs/guides/cluster.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# The address in scaling.yaml names this namespace too.
namespace: taskbag
resources:
  - workers.yaml
  - server.yaml
  - scaling.yaml
images:
  - name: taskbag
    newName: registry.example.com/taskbag
    newTag: 0.2.0
configMapGenerator:
  - name: taskbag
    literals:
      # Or postgres://USER@HOST/DATABASE.
      - TASKBAG_STORE=azure://pool
