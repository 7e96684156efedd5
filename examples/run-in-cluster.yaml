# What "podmedic manifests --run --image registry.example/podmedic:latest" prints: a dry run with the built-in policies.
apiVersion: v1
kind: Namespace
metadata:
  name: podmedic
  labels:
    app.kubernetes.io/name: podmedic
    app.kubernetes.io/component: run
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: podmedic
  namespace: podmedic
  labels:
    app.kubernetes.io/name: podmedic
    app.kubernetes.io/component: run
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podmedic-run
  labels:
    app.kubernetes.io/name: podmedic
    app.kubernetes.io/component: run
rules:
  - apiGroups:
      - ''
    resources:
      - configmaps
      - namespaces
      - pods/log
    verbs:
      - get
  - apiGroups:
      - ''
    resources:
      - nodes
    verbs:
      - get
      - list
  - apiGroups:
      - ''
    resources:
      - pods
      - replicationcontrollers
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ''
    resources:
      - events
      - persistentvolumeclaims
      - persistentvolumes
      - resourcequotas
      - services
    verbs:
      - list
  - apiGroups:
      - apps
    resources:
      - daemonsets
      - deployments
      - replicasets
      - statefulsets
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apps
    resources:
      - controllerrevisions
    verbs:
      - list
  - apiGroups:
      - batch
    resources:
      - cronjobs
      - jobs
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - discovery.k8s.io
    resources:
      - endpointslices
    verbs:
      - list
  - apiGroups:
      - policy
    resources:
      - poddisruptionbudgets
    verbs:
      - list
  - apiGroups:
      - storage.k8s.io
    resources:
      - storageclasses
    verbs:
      - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: podmedic-run
  labels:
    app.kubernetes.io/name: podmedic
    app.kubernetes.io/component: run
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: podmedic-run
subjects:
  - kind: ServiceAccount
    name: podmedic
    namespace: podmedic
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: podmedic
  namespace: podmedic
  labels:
    app.kubernetes.io/name: podmedic
    app.kubernetes.io/component: run
data:
  policies.yaml: |
    version: 1
    mode: dry-run # only says what it would do; enforce acts

    # The first policy that fits a pod owns it, so Jobs come before the rules for everything.
    policies:
      # Waiting will not mend these.
      - name: fail-jobs-that-cannot-start
        match: { kinds: [Job] }
        when:
          symptom: [image-pull, not-starting]
          causes:
            - image-not-found
            - image-denied
            - image-certificate
            - image-platform
            - image-invalid
            - image-never-pull
            - config-missing
            - security-context
          for: 5m
        then: { action: fail-job }

      # These often pass by themselves.
      - name: fail-jobs-that-wait-too-long
        match: { kinds: [Job] }
        when:
          symptom: [image-pull, not-starting, job-stalled]
          causes:
            - image-rate-limited
            - image-registry-unreachable
            - disk-full
            - volume-unavailable
            - sandbox-failed
            - no-pod-ip
            - unschedulable
            - job-cannot-create-pods
          for: 30m
        then: { action: fail-job }

      # At its backoffLimit, the Job controller would delete the pod and its logs.
      - name: fail-jobs-that-crash-in-place
        match: { kinds: [Job] }
        when: { symptom: crash-loop, restarts: 3 }
        then: { action: fail-job }

      - name: restart-crash-loops
        when:
          symptom: crash-loop
          restarts: 5
          # A new pod cannot cure these.
          exceptCauses:
            - exits-cleanly
            - out-of-memory
            - memory-limit-too-small
            - wrong-architecture
            - command-not-found
            - permission-denied
        then: { action: delete-pod, force: true }

      # Long enough that a routine scale-up is not news.
      - name: notify-about-the-rest
        when: { for: 10m }
        then: { action: notify }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: podmedic
  namespace: podmedic
  labels:
    app.kubernetes.io/name: podmedic
    app.kubernetes.io/component: run
spec:
  accessModes:
    - ReadWriteOnce
  resources:
    requests:
      storage: 2Gi
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: podmedic
  namespace: podmedic
  labels:
    app.kubernetes.io/name: podmedic
    app.kubernetes.io/component: run
spec:
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: podmedic
      app.kubernetes.io/component: run
  template:
    metadata:
      labels:
        app.kubernetes.io/name: podmedic
        app.kubernetes.io/component: run
        sidecar.istio.io/inject: 'false'
        istio.io/dataplane-mode: none
        kuma.io/sidecar-injection: disabled
      annotations:
        linkerd.io/inject: disabled
        consul.hashicorp.com/connect-inject: 'false'
        appmesh.k8s.aws/sidecarInjectorWebhook: disabled
        prometheus.io/scrape: 'true'
        prometheus.io/port: '8080'
    spec:
      serviceAccountName: podmedic
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile:
          type: RuntimeDefault
        fsGroupChangePolicy: OnRootMismatch
      nodeSelector:
        kubernetes.io/os: linux
      containers:
        - name: podmedic
          image: registry.example/podmedic:latest
          args:
            - run
            - --policies=/etc/podmedic/policies.yaml
            - --state=/var/lib/podmedic/state
            - --metrics-port=8080
            - --dry-run
          env:
            - name: PODMEDIC_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            - name: PODMEDIC_IN_CLUSTER
              value: podmedic
          envFrom:
            - secretRef:
                name: podmedic-slack
                optional: true
          ports:
            - name: metrics
              containerPort: 8080
          readinessProbe:
            httpGet:
              path: /readyz
              port: metrics
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet:
              path: /healthz
              port: metrics
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 6
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop:
                - ALL
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            requests:
              cpu: 20m
              memory: 160Mi
            limits:
              memory: 512Mi
          volumeMounts:
            - name: policies
              mountPath: /etc/podmedic
              readOnly: true
            - name: state
              mountPath: /var/lib/podmedic
      volumes:
        - name: policies
          configMap:
            name: podmedic
        - name: state
          persistentVolumeClaim:
            claimName: podmedic
