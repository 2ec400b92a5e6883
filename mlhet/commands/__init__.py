"""One thin module for each command or group: load, compute, show."""
