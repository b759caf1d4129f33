apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      containers:
        - name: balcao
          env:
            - {name: BALCAO_TLS_CERT_FILE, value: /etc/balcao/tls/tls.crt}
            - {name: BALCAO_TLS_KEY_FILE, value: /etc/balcao/tls/tls.key}
            - {name: BALCAO_TLS_CA_FILE, value: /etc/balcao/tls/ca.crt}
            - {name: BALCAO_TLS_MUTUAL, value: "true"}
            - {name: BALCAO_TLS_SERVER_NAME, value: balcao.internal}
          volumeMounts:
            - {name: tls, mountPath: /etc/balcao/tls, readOnly: true}
      volumes:
        - name: tls
          # 0440
          secret: {secretName: balcao-tls, defaultMode: 288}
