# Prometheus rules for `podmedic run` and the exporter. They expect the scrape jobs to have "podmedic" in their names.
groups:
  - name: podmedic
    rules:
      - alert: PodmedicNotScraped
        expr: up{job=~".*podmedic.*"} == 0 or absent(up{job=~".*podmedic.*"})
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: podmedic does not answer, so stuck workloads may go unnoticed.
      - alert: PodmedicWorkloadDown
        expr: podmedic_incidents_by_impact{impact="down"} > 0
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: A workload has no Ready pod. Run "podmedic incidents list".
      - alert: PodmedicGaveUp
        expr: podmedic_incidents_open{status="gave-up"} > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: What podmedic tried did not help. Run "podmedic incidents list --status gave-up".
      - alert: PodmedicNoticesWaiting
        expr: podmedic_notice_backlog_age_seconds > 900
        labels: { severity: warning }
        annotations:
          summary: Notices for {{ $labels.destination }} have waited for over 15 minutes. The log says why.
  - name: podmedic-exporter
    rules:
      - alert: PodmedicExporterOutOfSync
        expr: podmedic_exporter_in_sync == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The exporter cannot watch its cluster. Only sweeps find trouble until it can.
      - alert: PodmedicExporterCutOff
        expr: time() - podmedic_exporter_last_heartbeat_timestamp_seconds > 900
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: EventBridge has taken no heartbeat for 15 minutes. The exporter's /readyz says why.
      - alert: PodmedicExporterDropsEvents
        expr: increase(podmedic_exporter_events_dropped_total[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: The exporter has given up on some reports. The next sweep finds that trouble.
