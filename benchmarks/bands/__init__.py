"""Speed, accuracy and calibration of banding (seriation)."""
