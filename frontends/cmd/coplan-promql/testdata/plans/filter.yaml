# A narrower result is filtered from a wider one.
# flags: --ingestion-state=false --kept-state=false
queries:
  - {expr: 'deriv(x[1h])'}
  - {expr: 'deriv(x{a="1"}[1h])'}
data:
  x: {series: 1000, sample_interval: 15s, type: gauge, non_negative: true, labels: {a: 4, b: 5, c: 10}}
