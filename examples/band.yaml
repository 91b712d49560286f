# Seriation of two generated 0/1 matrices: one with a planted band, and one of pure noise.
# Both are reordered, but only the planted band is significant.
version: 1
output: results
analyses:
  planted:
    input:
      generator: {method: planted-band, rows: 200, columns: 150, width: 0.15}
    band: multistart
  noise:
    input:
      generator: {method: planted-band, rows: 200, columns: 150, inside: 0.1, outside: 0.1}
    band: multistart
