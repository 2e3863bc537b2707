apiVersion: apps/v1
kind: Deployment
metadata:
  name: desk
  namespace: lending
spec:
  # The autoscaler owns the number of replicas.
  selector:
    matchLabels:
      app.kubernetes.io/name: desk
  template:
    metadata:
      labels:
        app.kubernetes.io/name: desk
    spec:
      securityContext:
        runAsNonRoot: true
      containers:
        - name: desk
          image: example.com/library/desk:1.9.0
          ports:
            - name: web
              containerPort: 8080
          env:
            - name: LOANS_URL
              value: http://loans.lending
          readinessProbe:
            httpGet:
              path: /ready
              port: web
          resources:
            # The API server stores these as 250m and 512Mi.
            requests:
              cpu: 0.25
              memory: 0.5Gi
