"""The report of calibration and net benefit."""
