# A Job cannot be changed, so an upgrade deletes it first. See docs/deploying.md.
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
spec:
  backoffLimit: 3
  template:
    metadata:
      labels: {app.kubernetes.io/name: migrate, app.kubernetes.io/component: job}
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: balcao
          image: balcao
          args: [migrate]
          env:
            - name: DATABASE_LOCATION
              valueFrom: {configMapKeyRef: {name: balcao, key: DATABASE_LOCATION}}
            - name: DATABASE_PASSWORD
              valueFrom: {secretKeyRef: {name: balcao, key: OWNER_DATABASE_PASSWORD}}
            - name: BALCAO_DATABASE_URL
              value: postgresql://balcao_owner:$(DATABASE_PASSWORD)@$(DATABASE_LOCATION)
            - name: BALCAO_ROLE_PREFIX
              value: balcao
            - name: BALCAO_DIRECTORY_DATABASE_PASSWORD
              valueFrom: {secretKeyRef: {name: balcao, key: DIRECTORY_DATABASE_PASSWORD}}
            - name: BALCAO_INGEST_DATABASE_PASSWORD
              valueFrom: {secretKeyRef: {name: balcao, key: INGEST_DATABASE_PASSWORD}}
            - name: BALCAO_ASSIGNMENT_DATABASE_PASSWORD
              valueFrom: {secretKeyRef: {name: balcao, key: ASSIGNMENT_DATABASE_PASSWORD}}
            - name: BALCAO_ROUTING_DATABASE_PASSWORD
              valueFrom: {secretKeyRef: {name: balcao, key: ROUTING_DATABASE_PASSWORD}}
            - name: BALCAO_METRICS_DATABASE_PASSWORD
              valueFrom: {secretKeyRef: {name: balcao, key: METRICS_DATABASE_PASSWORD}}
          resources:
            requests: {cpu: 100m, memory: 192Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
