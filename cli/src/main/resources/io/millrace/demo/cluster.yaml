apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
apiVersion: notification.toolkit.fluxcd.io/v1beta3
kind: Provider
metadata:
  name: on-call
  namespace: shop
spec:
  type: generic
  address: ALERT_URL
---
apiVersion: notification.toolkit.fluxcd.io/v1beta3
kind: Alert
metadata:
  name: on-call
  namespace: shop
spec:
  providerRef:
    name: on-call
  eventSources:
  - kind: Kustomization
    name: '*'
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: shop
  namespace: shop
spec:
  url: GIT_URL
  interval: 1s
  ref:
    branch: main
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: shop
  namespace: shop
spec:
  sourceRef:
    kind: GitRepository
    name: shop
  path: ./deploy
  targetNamespace: shop
  interval: 10m
  timeout: 1m
  prune: true
  wait: true
