apiVersion: v2
name: podmedic
description: Finds stuck Kubernetes workloads, says why, and treats them
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.30.0-0'
