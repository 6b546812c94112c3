# Equal subexpressions are computed once.
# flags: --ingestion-state=false --kept-state=false
queries:
  - {expr: 'sum by (a, b) (rate(x{a!="1",b!="2"}[5m])) > 1'}
  - {expr: 'sum by (b, a) (rate(x{b!="2",a!="1"}[5m])) < 9'}
data:
  x: {series: 1000, sample_interval: 15s, type: gauge, non_negative: true, labels: {a: 4, b: 5, c: 10}}
