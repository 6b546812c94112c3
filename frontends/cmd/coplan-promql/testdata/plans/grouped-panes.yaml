# Maxima are kept by group, and rolled up as they are merged.
# flags: 
queries:
  - {expr: 'max by (a, b) (max_over_time(x[1h]))'}
  - {expr: 'max by (a) (max_over_time(x[6h]))', interval: 5m}
data:
  x: {series: 1000, sample_interval: 1s, type: gauge, non_negative: true, labels: {a: 4, b: 5, c: 10}}
