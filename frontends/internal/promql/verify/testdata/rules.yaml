# Alerts and recordings for one HTTP service.
groups:
  - name: http
    rules:
      - record: job:http_requests:rate5m
        expr: sum by (job) (rate(http_requests_total[5m]))

      - alert: ManyErrors
        expr: |
          sum by (job) (rate(http_requests_total{code=~"5.."}[5m]))
            / sum by (job) (rate(http_requests_total[5m])) > 0.05
        for: 5m

      - alert: NoTraffic
        expr: sum(rate(http_requests_total[5m])) < 0.1
        for: 10m

      - record: job:http_request_seconds:p50
        expr: histogram_quantile(0.5, sum by (job, le) (rate(http_request_seconds_bucket[5m])))

      - record: job:http_request_seconds:p99
        expr: histogram_quantile(0.99, sum by (job, le) (rate(http_request_seconds_bucket[5m])))
