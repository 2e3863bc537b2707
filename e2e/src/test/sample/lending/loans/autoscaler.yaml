apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: loans
  namespace: lending
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: loans
  minReplicas: 2
  maxReplicas: 3
  metrics:
    - type: Resource
      resource:
        name: cpu
        target:
          type: Utilization
          averageUtilization: 70
