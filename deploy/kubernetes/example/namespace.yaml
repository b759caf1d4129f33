apiVersion: v1
kind: Namespace
metadata:
  name: balcao
  labels:
    pod-security.kubernetes.io/enforce: restricted
