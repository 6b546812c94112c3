# Two quantiles and two averages of one metric.
format: coplan-workload/1
queries:
  - {name: q1, expr: "quantile_over_time(0.9, data[15m])", interval: 10s, max_error: 0.05, error_kind: any}
  - {name: q2, expr: "quantile_over_time(0.9, data[1h])", interval: 1m, max_error: 0.05, error_kind: any}
  - {name: q3, expr: "sum by (instance, region) (avg_over_time(data[1m]))", interval: 10s}
  - {name: q4, expr: "sum by (instance) (avg_over_time(data[1m]))", interval: 10s}
data:
  data:
    series: 1000
    sample_interval: 1s
    type: gauge
    non_negative: true
    labels: {instance: 50, region: 3}
