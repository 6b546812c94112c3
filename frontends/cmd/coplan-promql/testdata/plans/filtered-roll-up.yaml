# Both sides of an error ratio come from one sum by the label that tells them apart.
# flags: --ingestion-state=false --kept-state=false
queries:
  - {expr: 'sum(rate(x{a="1"}[5m])) / sum(rate(x[5m]))'}
data:
  x: {series: 1000, sample_interval: 15s, type: gauge, non_negative: true, labels: {a: 4, b: 5, c: 10}}
