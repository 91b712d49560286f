"""Speed, accuracy and calibration of biomarker selection."""
