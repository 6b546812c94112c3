# Two targets of rank error share the larger sketch.
# flags: --error-kind rank
queries:
  - {expr: 'quantile_over_time(0.9, x[15m])', max_error: 0.05}
  - {expr: 'quantile_over_time(0.5, x[1h])', max_error: 0.04}
data:
  x: {series: 1000, sample_interval: 10ms, type: gauge, non_negative: true, labels: {a: 4, b: 5, c: 10}}
