# Sums, quantiles and top-k over dense data, on several schedules.
format: coplan-workload/1
queries:
  - {expr: "sum by (zone, app) (sum_over_time(sent_bytes[30m]))", interval: 15s}
  - {expr: "sum by (zone) (sum_over_time(sent_bytes[30m]))", interval: 15s}
  - {expr: "sum by (app) (sum_over_time(sent_bytes[5m]))", interval: 10s}
  - {expr: "topk(5, sum by (app) (sum_over_time(sent_bytes[1h])))", interval: 1m, max_error: 0.02, error_kind: any}
  - {expr: "max by (zone) (quantile_over_time(0.99, latency[2m]))", interval: 2s, max_error: 0.02}
  - {expr: "avg by (app) (quantile_over_time(0.5, latency[2m]))", interval: 2s, max_error: 0.05}
  - {expr: "quantile_over_time(0.99, latency[1h]) / quantile_over_time(0.5, latency[1h])", interval: 30s, max_error: 0.05}
  - {expr: "topk by (zone) (3, rate(requests_total[15m]))", interval: 20s}
  - {expr: "sum by (app) (increase(requests_total[1h]))", interval: 30s, max_latency: 200ms}
data:
  sent_bytes: &dense {series: 10000, sample_interval: 50ms, type: gauge, non_negative: true, labels: {zone: 6, app: 80}}
  latency: *dense
  requests_total: {<<: *dense, type: counter}
