# What the six Deployments share.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
  labels: {app.kubernetes.io/component: server}
spec:
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  # Longer than cluster DNS caches an answer (30 s), so that callers can find a new pod before an old one goes.
  minReadySeconds: 35
  template:
    metadata:
      labels: {app.kubernetes.io/component: server}
    spec:
      # The drain, then SHUTDOWN_SECONDS for calls in flight, and as much again for ingest's sends.
      terminationGracePeriodSeconds: 45
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/component: server}
          matchLabelKeys: [app.kubernetes.io/name, pod-template-hash]
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/component: server}
          matchLabelKeys: [app.kubernetes.io/name, pod-template-hash]
      containers:
        - name: balcao
          image: balcao
          ports:
            - {name: monitor, containerPort: 9464}
          envFrom:
            - configMapRef: {name: balcao}
          env:
            - name: BALCAO_SIGNING_KEYS
              valueFrom: {secretKeyRef: {name: balcao, key: SIGNING_KEYS}}
          # Only readiness looks at the database: restarting a process does not bring Postgres back.
          startupProbe:
            httpGet: {path: /healthz, port: monitor}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: monitor}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: monitor}
            periodSeconds: 3
            timeoutSeconds: 3
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
