# Runs no tasks, and stays up when there are no workers, so that KEDA can ask it how many are wanted.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: taskbag-server
spec:
  replicas: 1
  selector:
    matchLabels: { app: taskbag-server }
  template:
    metadata:
      labels: { app: taskbag-server }
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: server
          image: taskbag
          args: [serve, --listen, "0.0.0.0:8080", --workers, "0", --allow-host, taskbag.taskbag.svc]
          envFrom:
            - configMapRef: { name: taskbag }
            - secretRef: { name: taskbag-storage }
            - secretRef: { name: taskbag-tokens }
          ports:
            - { name: http, containerPort: 8080 }
          readinessProbe:
            tcpSocket: { port: http }
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: home, mountPath: /home/taskbag }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: home, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: taskbag
spec:
  selector: { app: taskbag-server }
  ports:
    - { name: http, port: 8080, targetPort: http }
