apiVersion: v1
kind: ConfigMap
metadata:
  name: maintenance
data:
  banner: Orders may be slow today.
