apiVersion: apps/v1
kind: Deployment
metadata:
  name: catalog
spec:
  # The autoscaler owns the number of replicas.
  selector:
    matchLabels:
      app.kubernetes.io/name: catalog
  template:
    metadata:
      labels:
        app.kubernetes.io/name: catalog
    spec:
      securityContext:
        runAsNonRoot: true
      containers:
        - name: catalog
          image: example.com/library/catalog
          ports:
            - name: web
              containerPort: 8080
          envFrom:
            - configMapRef:
                name: catalog
          readinessProbe:
            httpGet:
              path: /ready
              port: web
          resources:
            # The API server stores these as 250m and 512Mi.
            requests:
              cpu: 0.25
              memory: 0.5Gi
