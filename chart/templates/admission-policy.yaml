{{- if .Values.admissionPolicy }}
{{- $made := .Files.Get "generated/from-source.json" | fromJson }}
{{- $name := printf "%s.%s" (include "podmedic.name" .) .Release.Namespace }}
{{- $admitted := list "false" }}
{{- range .Values.actions }}{{ $admitted = concat $admitted (get $made.actions .).admitted }}{{ end }}
{{- $user := printf "system:serviceaccount:%s:%s" .Release.Namespace (include "podmedic.name" .) }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name | quote }}
  labels: {{- include "podmedic.labels" . | nindent 4 }}
spec: {{ toRawJson $made.admissionSpec | replace "SUBJECT" $user | replace "OWN_NAMESPACE" .Release.Namespace | replace "ADMITTED" (uniq $admitted | join " || ") }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name | quote }}
  labels: {{- include "podmedic.labels" . | nindent 4 }}
spec: { policyName: {{ $name | quote }}, validationActions: [Deny] }
{{- end }}
