{{- $made := .Files.Get "generated/from-source.json" | fromJson }}
{{- $role := include "podmedic.roleName" . }}
{{- $everywhere := $made.reads }}
{{- $namespaced := list }}
{{- if .Values.enforce }}
{{- range .Values.actions }}
{{- $everywhere = concat $everywhere (get $made.actions .).everywhere }}
{{- $namespaced = concat $namespaced (get $made.actions .).namespaced }}
{{- end }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "podmedic.name" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "podmedic.labels" . | nindent 4 }}
  annotations: {{ toJson .Values.serviceAccountAnnotations }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $role | quote }}
  labels: {{- include "podmedic.labels" . | nindent 4 }}
rules: {{- uniq $everywhere | toYaml | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $role | quote }}
  labels: {{- include "podmedic.labels" . | nindent 4 }}
{{ include "podmedic.binding" (dict "root" . "role" $role) }}
{{- if $namespaced }}
{{- $writes := printf "%s:writes" $role }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $writes | quote }}
  labels: {{- include "podmedic.labels" . | nindent 4 }}
rules: {{- uniq $namespaced | toYaml | nindent 2 }}
{{- range uniq .Values.writeNamespaces | default (list "") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if . }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
metadata:
  name: {{ $writes | quote }}
  {{- if . }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "podmedic.labels" $ | nindent 4 }}
{{ include "podmedic.binding" (dict "root" $ "role" $writes) }}
{{- end }}
{{- end }}
