# Invented facts about the data of rules.yaml, as coplan-promql stats writes them.
format: coplan-stats/1
data:
  http_requests_total{job="checkout"}:
    series: 24000
    sample_interval: 15s
    type: counter
    labels: {code: 8, job: 1, route: 40}
  http_requests_total{code=~"5..",job="checkout"}:
    series: 6000
    labels: {code: 2}
  http_request_duration_seconds_bucket{job="checkout"}:
    series: 36000
    sample_interval: 15s
    type: counter
    labels: {job: 1, le: 12, route: 40}
