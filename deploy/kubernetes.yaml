# Needs your image, the Secret kernelglass-keys and the claim kernelglass-models: see docs/deploy.md.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kernelglass
spec:
  # No `replicas`: the autoscaler decides, and applying this file again must not undo that.
  selector:
    matchLabels: {app.kubernetes.io/name: kernelglass}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app.kubernetes.io/name: kernelglass}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 65 # the pause below, and 55 seconds for requests in flight
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: kernelglass}
      containers:
        - name: kernelglass
          image: registry.example/kernelglass:1 # yours, built from the Dockerfile
          ports:
            - {name: http, containerPort: 8000}
          env:
            - {name: KERNELGLASS_API_KEYS_FILE, value: /etc/kernelglass/keys}
            # A PostgreSQL URL. Without it, a model that records answers 503, since nothing beside /models is writable.
            - name: KERNELGLASS_DATABASE
              valueFrom:
                secretKeyRef: {name: kernelglass-database, key: url, optional: true}
            # Compiling a model shares the memory limit with the workers.
            - {name: KERNELGLASS_COMPILE_MEMORY_BYTES, value: "3221225472"}
          resources:
            requests: {cpu: "1", memory: 2Gi}
            # A worker starts for each CPU of the limit, and needs 1 GiB. Two files and a push may compile at once,
            # in 3 GiB each, and 1 is for models.
            limits: {cpu: "2", memory: 12Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          startupProbe:
            httpGet: {path: /health/live, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 60
          # Parsing the largest body holds a worker for a second of CPU time, and a throttled one for longer.
          livenessProbe:
            httpGet: {path: /health/live, port: http}
            periodSeconds: 10
            timeoutSeconds: 15
          readinessProbe:
            httpGet: {path: /health/ready, port: http}
            periodSeconds: 5
            timeoutSeconds: 15
          lifecycle:
            preStop:
              # Requests keep coming for a moment after a pod is told to stop.
              exec: {command: [sleep, "5"]}
          volumeMounts:
            # Only a key with the right `manage` writes here. Add `readOnly: true` if nobody is to push or promote.
            - {name: models, mountPath: /models}
            # No subPath, which would keep revoked keys until the pod is replaced.
            - {name: keys, mountPath: /etc/kernelglass, readOnly: true}
            - {name: cache, mountPath: /var/cache/kernelglass}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: models
          persistentVolumeClaim: {claimName: kernelglass-models}
        - name: keys
          secret: {secretName: kernelglass-keys}
        - name: cache
          emptyDir: {sizeLimit: 10Gi}
        - name: tmp
          emptyDir: {sizeLimit: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: kernelglass
spec:
  selector: {app.kubernetes.io/name: kernelglass}
  ports:
    - {name: http, port: 8000, targetPort: http}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: kernelglass
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: kernelglass}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 80}
