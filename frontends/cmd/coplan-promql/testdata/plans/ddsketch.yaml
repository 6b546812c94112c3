# A ratio splits its budget, and cannot take a rank error.
# flags: --error-kind any --max-error 0.05
queries:
  - {expr: 'quantile_over_time(0.9, x[1h]) / quantile_over_time(0.5, x[1h])'}
data:
  x: {series: 1000, sample_interval: 10ms, type: gauge, non_negative: true, labels: {a: 4, b: 5, c: 10}}
