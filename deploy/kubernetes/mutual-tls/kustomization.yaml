# Mutual TLS on every gRPC call. It needs the Secret `balcao-tls`, with tls.crt, tls.key and ca.crt as cert-manager
# writes them: one certificate for the name balcao.internal, good for both server and client authentication.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

patches:
  - path: tls.patch.yaml
    target: {kind: Deployment, labelSelector: app.kubernetes.io/component=server}
