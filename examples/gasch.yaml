# Biclustering of yeast stress responses: log ratios of 2993 genes x 173 conditions, from
# Gasch et al. (2000) as preprocessed by Prelic et al. (2006). The data is not included: set `path`
# to your copy, a table with genes in rows, and `gene_sets` to a GMT file.
version: 1
input: {path: ../../shared/data/bicluster/gasch_2993x173.tsv.gz}
seed: 0
backend: auto
output: results
analyses:
  modules:
    bicluster: {method: isa, starts: 100}
    test: {method: permutation, null_model: within-rows, replicates: 99}
    gene_sets: ../../shared/data/bicluster/yeast_go_slim.gmt
