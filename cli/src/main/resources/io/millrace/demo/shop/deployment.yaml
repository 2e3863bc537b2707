apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  replicas: 2
  # Short, so that a broken rollout is called stalled within seconds.
  progressDeadlineSeconds: 8
  selector:
    matchLabels:
      app: shop
  template:
    metadata:
      labels:
        app: shop
    spec:
      containers:
      - name: web
        image: example.com/shop:1.0.0
        ports:
        - containerPort: 8080
