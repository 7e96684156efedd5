{{- if not .Values.persistence.existingClaim }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ include "podmedic.name" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "podmedic.labels" . | nindent 4 }}
  # It holds the history, the evidence and what undo needs.
  annotations: { helm.sh/resource-policy: keep }
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.persistence.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources: { requests: { storage: {{ quote .Values.persistence.size }} } }
{{- end }}
