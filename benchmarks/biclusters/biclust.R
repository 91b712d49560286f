# Time biclust on a TSV matrix. Usage: Rscript biclust.R FILE METHOD NAME=NUMBER...
# Prints the seconds, and then one line per bicluster: zero-based "ROWS | COLUMNS".
suppressMessages(library(biclust))
arguments <- commandArgs(trailingOnly = TRUE)
x <- as.matrix(read.delim(arguments[1], row.names = 1))
pairs <- strsplit(arguments[-(1:2)], "=")
settings <- setNames(lapply(pairs, function(pair) as.numeric(pair[2])), sapply(pairs, `[`, 1))
if (arguments[2] == "BCPlaid") settings$verbose <- FALSE
run_search <- function(...) suppressWarnings(biclust(x, method = get(arguments[2])(), ...))
set.seed(1)
timing <- system.time(result <- do.call(run_search, settings))
cat(timing[["elapsed"]], "\n")
for (i in seq_len(result@Number)) {
  cat(which(result@RowxNumber[, i]) - 1L, "|", which(result@NumberxCol[i, ]) - 1L, "\n")
}
