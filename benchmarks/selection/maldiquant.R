# Write MALDIquant's peak table of a CSV file with one spectrum per column, and print the seconds
# that it took, excluding startup, reading and writing. Usage: Rscript maldiquant.R SPECTRA TABLE
suppressMessages(library(MALDIquant))
arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[1], colClasses = "numeric")
raw <- lapply(data[-1], function(intensities) createMassSpectrum(data[[1]], intensities))
compute_peak_table <- function() {
  spectra <- transformIntensity(raw, method = "sqrt")
  spectra <- smoothIntensity(spectra, method = "SavitzkyGolay", halfWindowSize = 10)
  spectra <- removeBaseline(spectra, method = "SNIP", iterations = 100)
  spectra <- calibrateIntensity(spectra, method = "TIC")
  spectra <- alignSpectra(spectra, halfWindowSize = 20, SNR = 2, tolerance = 0.002)
  peaks <- detectPeaks(spectra, method = "MAD", halfWindowSize = 20, SNR = 2)
  intensityMatrix(filterPeaks(binPeaks(peaks, tolerance = 0.002), minFrequency = 0.25), spectra)
}
durations <- c()
while (length(durations) < 2 || (length(durations) < 8 && sum(durations) < 5)) {
  durations <- c(durations, system.time(table <- compute_peak_table())[["elapsed"]])
}
write.csv(table, arguments[2], row.names = FALSE)
cat(median(durations[-1]))
