# An overlay adds the image, the Secret `balcao`, and DATABASE_LOCATION and BALCAO_MEDIA_URL. See ../example.
#
# The five services are headless, so that a caller sees every replica's address and takes them in turn.
# A process uses one core at most, so the autoscalers aim at half of one. Their maximums decide how many connections
# Postgres must allow: docs/deploying.md has the sum.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - gateway.yaml
  - directory.yaml
  - ingest.yaml
  - assignment.yaml
  - routing.yaml
  - metrics.yaml
  - migrate.yaml
  - doctor.yaml
  - network.yaml

patches:
  - path: server.patch.yaml
    target: {kind: Deployment}

configMapGenerator:
  - name: balcao
    literals:
      - BALCAO_MONITOR_LISTEN=0.0.0.0:9464
      - BALCAO_DRAIN_SECONDS=10
