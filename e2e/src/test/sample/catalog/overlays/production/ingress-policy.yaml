apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: catalog
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: catalog
  ingress:
    - ports:
        - port: web
