# A small service's rules, with the repetition that such files grow.
groups:
  - name: checkout
    interval: 30s
    rules:
      - record: job_route:http_requests:rate5m
        expr: sum by (job, route) (rate(http_requests_total{job="checkout"}[5m]))
      - record: job:http_requests:rate5m
        expr: sum by (job) (rate(http_requests_total{job="checkout"}[5m]))
      - alert: CheckoutErrors
        for: 5m
        expr: |
          sum by (job) (rate(http_requests_total{job="checkout", code=~"5.."}[5m]))
            / sum by (job) (rate(http_requests_total{job="checkout"}[5m])) > 0.02
      - alert: CheckoutErrorsForAnHour
        expr: |
          sum by (job) (rate(http_requests_total{job="checkout", code=~"5.."}[1h]))
            / sum by (job) (rate(http_requests_total{job="checkout"}[1h])) > 0.005
      - record: route:http_request_duration_seconds:p50
        expr: histogram_quantile(0.5, sum by (route, le) (rate(http_request_duration_seconds_bucket{job="checkout"}[5m])))
      - record: route:http_request_duration_seconds:p99
        expr: histogram_quantile(0.99, sum by (route, le) (rate(http_request_duration_seconds_bucket{job="checkout"}[5m])))
      - alert: CheckoutSlow
        for: 10m
        expr: histogram_quantile(0.99, sum by (le) (rate(http_request_duration_seconds_bucket{job="checkout"}[5m]))) > 1.5
      - alert: CheckoutQuiet
        expr: job:http_requests:rate5m < 1
