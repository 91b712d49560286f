# Biclustering of two generated matrices: one with four planted biclusters, and one of pure noise.
# The search returns candidates in both, but only the planted biclusters are significant.
version: 1
input:
  generator: {method: planted-biclusters, rows: 1000, columns: 120, blocks: 4}
seed: 0
output: results
analyses:
  planted:
    bicluster: {method: isa}
  noise:
    input:
      generator: {method: planted-biclusters, rows: 1000, columns: 120, blocks: 0}
    bicluster: {method: isa}
