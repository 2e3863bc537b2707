apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
configMapGenerator:
  - name: catalog
    literals:
      - LOG_LEVEL=debug
      - PAGE_SIZE=25
