# One chain of counter states, at the gcd of two grids.
# flags: 
queries:
  - {expr: 'rate(x[5m])', interval: 20s}
  - {expr: 'increase(x[10m])', interval: 30s}
data:
  x: {series: 1000, sample_interval: 100ms, type: counter, non_negative: true, labels: {a: 4, b: 5, c: 10}}
