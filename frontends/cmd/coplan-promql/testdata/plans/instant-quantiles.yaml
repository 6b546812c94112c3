# One sketch of an instant vector serves several quantiles.
# flags: --max-error 0.02
queries:
  - {expr: 'quantile(0.5, x)'}
  - {expr: 'quantile(0.9, x)'}
  - {expr: 'quantile(0.99, x)'}
data:
  x: {series: 1000, sample_interval: 15s, type: gauge, non_negative: true, labels: {a: 4, b: 5, c: 10}}
