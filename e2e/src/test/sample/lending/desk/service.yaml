apiVersion: v1
kind: Service
metadata:
  name: desk
  namespace: lending
spec:
  selector:
    app.kubernetes.io/name: desk
  ports:
    - name: web
      port: 80
      targetPort: web
