"""Speed, accuracy and calibration of the biclusterers."""
