# What has no state of its own reads a buffer.
# flags: --raw-retained=false
queries:
  - {expr: 'sum(sum_over_time(x[1h]))'}
  - {expr: 'deriv(x[5m])'}
data:
  x: {series: 1000, sample_interval: 15s, type: gauge, non_negative: true, labels: {a: 4, b: 5, c: 10}}
