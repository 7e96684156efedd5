{{- $pod := (.Files.Get "generated/from-source.json" | fromJson).pod }}
{{- $name := include "podmedic.name" . }}
{{- $image := required "set image.repository to where you pushed the image that podmedic's Dockerfile builds" .Values.image.repository }}
{{- $checksum := print (include "podmedic.policies" .) (include "podmedic.destinations" .) | sha256sum }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "podmedic.labels" . | nindent 4 }}
spec:
  replicas: 1
  # A second "run" on the same state folder is refused.
  strategy: { type: Recreate }
  selector:
    matchLabels: {{- include "podmedic.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "podmedic.labels" . | fromYaml) .Values.podLabels $pod.labels | toYaml | nindent 8 }}
      annotations: {{- merge (dict "checksum/settings" $checksum) .Values.podAnnotations $pod.annotations | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ $name | quote }}
      # A Service named podmedic would otherwise set PODMEDIC_PORT and its like.
      enableServiceLinks: false
      securityContext: {{ toJson $pod.securityContext }}
      nodeSelector: {{ merge dict .Values.nodeSelector (dict "kubernetes.io/os" "linux") | toJson }}
      tolerations: {{ toJson .Values.tolerations }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      containers:
        - name: podmedic
          {{- if .Values.image.digest }}
          image: {{ print $image "@" .Values.image.digest | quote }}
          {{- else }}
          image: {{ print $image ":" (.Values.image.tag | default .Chart.AppVersion) | quote }}
          {{- end }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - run
            - --policies=/etc/podmedic/policies.yaml
            - --destinations=/etc/podmedic/destinations.yaml
            - --state={{ $pod.state }}
            - --metrics-port={{ $pod.port }}
            - {{ print "--retention=" .Values.retention | quote }}
            {{- with .Values.maxRequestsPerSecond }}
            - --max-requests-per-second={{ int . }}
            {{- end }}
            - {{ ternary "--enforce" "--dry-run" .Values.enforce }}
            {{- with .Values.clusterName }}
            - {{ print "--cluster-name=" . | quote }}
            {{- end }}
            {{- if .Values.monitoring.byNamespace }}
            - --metrics-by-namespace
            {{- end }}
          env:
            - { name: PODMEDIC_NAMESPACE, value: {{ .Release.Namespace | quote }} }
            - { name: PODMEDIC_IN_CLUSTER, value: {{ include "podmedic.inCluster" . | quote }} }
          {{- with .Values.existingSecrets }}
          envFrom:
            {{- range . }}
            - secretRef: { name: {{ quote . }} }
            {{- end }}
          {{- end }}
          resources: {{ toJson .Values.resources }}
          {{- toYaml $pod.container | nindent 10 }}
          volumeMounts:
            - { name: settings, mountPath: /etc/podmedic, readOnly: true }
            - { name: state, mountPath: {{ dir $pod.state }} }
      volumes:
        - { name: settings, configMap: { name: {{ $name | quote }} } }
        - { name: state, persistentVolumeClaim: { claimName: {{ .Values.persistence.existingClaim | default $name | quote }} } }
