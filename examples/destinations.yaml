# For `podmedic run --destinations`. In the deploy config, write `secret` or `parameter` in place of each `env`.
destinations:
  - { name: on-call, type: slack, env: SLACK_BOT_TOKEN, channel: '#on-call', default: true }
  - { name: pager, type: pagerduty, env: PAGERDUTY_KEY, impact: down, default: true }
  - { name: payments, type: teams, env: TEAMS_URL }
  - { name: audit, type: webhook, env: AUDIT_KEY, url: 'https://audit.example.com/podmedic' }
links:
  - { name: Logs, url: 'https://logs.example.com/?namespace={namespace}&pod={pod}&from={from}&to={to}' }
  - { name: Argo CD, url: 'https://argo.example.com/applications/{application}' }
runbookHosts: [wiki.example.com]
slackButtons:
  users: [U012AB3CD]
  env: SLACK_APP_TOKEN
