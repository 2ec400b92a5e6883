"""A trial's patients, checked and made ready for every method."""
