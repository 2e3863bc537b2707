apiVersion: apps/v1
kind: Deployment
metadata:
  name: loans
  namespace: lending
spec:
  # The autoscaler owns the number of replicas.
  selector:
    matchLabels:
      app.kubernetes.io/name: loans
  template:
    metadata:
      labels:
        app.kubernetes.io/name: loans
    spec:
      serviceAccountName: loans
      securityContext:
        runAsNonRoot: true
      containers:
        - name: loans
          image: example.com/library/loans:3.0.2
          ports:
            - name: web
              containerPort: 8080
          args: [--loan-days=21, --elect-leader]
          readinessProbe:
            httpGet:
              path: /ready
              port: web
          resources:
            # The API server stores these as 250m and 512Mi.
            requests:
              cpu: 0.25
              memory: 0.5Gi
