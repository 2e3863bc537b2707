apiVersion: v1
kind: Service
metadata:
  name: loans
  namespace: lending
spec:
  selector:
    app.kubernetes.io/name: loans
  ports:
    - name: web
      port: 80
      targetPort: web
