apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
  - autoscaler.yaml
  - ingress-policy.yaml
images:
  - name: example.com/library/catalog
    newTag: 2.4.1
configMapGenerator:
  - name: catalog
    behavior: merge
    literals:
      - LOG_LEVEL=warn
patches:
  - path: memory.yaml
