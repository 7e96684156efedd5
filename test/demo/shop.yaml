# A small shop in which six things are wrong.
apiVersion: v1
kind: ConfigMap
metadata: { name: cart }
data: { currency: '' }
---
# Renders its settings once for each pod. The demo mends the ConfigMap, which only a new pod will notice.
apiVersion: apps/v1
kind: Deployment
metadata: { name: cart }
spec:
  selector: { matchLabels: { app: cart } }
  template:
    metadata: { labels: { app: cart } }
    spec:
      dnsPolicy: Default
      automountServiceAccountToken: false
      volumes: [{ name: settings, emptyDir: {} }]
      initContainers:
        - name: render
          image: localhost/busybox:1
          command: [sh, -c, 'printf "$CURRENCY" >/settings/currency']
          env: [{ name: CURRENCY, valueFrom: { configMapKeyRef: { name: cart, key: currency } } }]
          volumeMounts: [{ name: settings, mountPath: /settings }]
      containers:
        - name: app
          image: localhost/busybox:1
          command: [sh, -c, 'test -s /settings/currency && exec sleep 9999; echo "fatal: no currency is set"; exit 1']
          volumeMounts: [{ name: settings, mountPath: /settings }]
---
# Crashes whatever is done, and logs a password as it goes.
apiVersion: apps/v1
kind: Deployment
metadata: { name: checkout }
spec:
  replicas: 2
  selector: { matchLabels: { app: checkout } }
  template:
    metadata: { labels: { app: checkout } }
    spec:
      dnsPolicy: Default
      automountServiceAccountToken: false
      containers:
        - name: app
          image: localhost/busybox:1
          command: [sh, -c, 'echo "panic: no table orders_v2 in $DATABASE_URL"; exit 2']
          env: [{ name: DATABASE_URL, value: 'postgres://shop:not-a-real-password@db/shop' }]
---
# Healthy, until the demo rolls out a tag that does not exist.
apiVersion: apps/v1
kind: Deployment
metadata: { name: storefront }
spec:
  selector: { matchLabels: { app: storefront } }
  template:
    metadata: { labels: { app: storefront } }
    spec:
      dnsPolicy: Default
      automountServiceAccountToken: false
      containers: [{ name: app, image: localhost/busybox:1, command: [sleep, '9999'] }]
---
# Needs a Secret that nobody made.
apiVersion: batch/v1
kind: Job
metadata: { name: invoices }
spec:
  template:
    spec:
      dnsPolicy: Default
      automountServiceAccountToken: false
      restartPolicy: Never
      containers:
        - name: export
          image: localhost/busybox:1
          envFrom: [{ secretRef: { name: billing } }]
---
# Crashes, but nothing would replace it.
apiVersion: v1
kind: Pod
metadata: { name: toolbox }
spec:
  dnsPolicy: Default
  automountServiceAccountToken: false
  containers: [{ name: shell, image: localhost/busybox:1, command: [sh, -c, 'echo "error: no terminal"; exit 1'] }]
---
# Needs more memory than its limit, so that every new pod would be killed too.
apiVersion: apps/v1
kind: Deployment
metadata: { name: search }
spec:
  selector: { matchLabels: { app: search } }
  template:
    metadata: { labels: { app: search } }
    spec:
      dnsPolicy: Default
      automountServiceAccountToken: false
      containers:
        - name: app
          image: localhost/busybox:1
          command: [sh, -c, 'sleep 1; dd if=/dev/zero of=/dev/null bs=44M count=1 || exit 137; exec sleep 9999']
          resources: { limits: { memory: 32Mi } }
