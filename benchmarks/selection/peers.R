# Print the seconds of one R peer on Arcene, excluding startup and reading.
# Usage: Rscript peers.R JOB FILE
arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[2], row.names = 1)
y <- as.integer(data$class == "cancer")
x <- as.matrix(data[, -1])
storage.mode(x) <- "double"
transposed <- t(x)
create_max_t_job <- function(test) function() multtest::mt.maxT(transposed, y, test = test, B = 1000)
run_job <- switch(arguments[1],
  lasso = function() glmnet::glmnet(x, y, family = "binomial"),
  `elastic-net` = function() glmnet::glmnet(x, y, family = "binomial", alpha = 0.5),
  pamr = function() pamr::pamr.train(list(x = transposed, y = factor(y))),
  limma = function() limma::eBayes(limma::lmFit(transposed, cbind(1, y))),
  `max-t` = create_max_t_job("t"),
  `max-t-pooled` = create_max_t_job("t.equalvar"),
  `max-t-wilcoxon` = create_max_t_job("wilcoxon")
)
durations <- c()
while (length(durations) < 6 && sum(durations) < 5) {
  invisible(capture.output(durations <- c(durations, system.time(run_job())[["elapsed"]])))
}
cat(median(if (length(durations) > 2) durations[-1] else durations))
