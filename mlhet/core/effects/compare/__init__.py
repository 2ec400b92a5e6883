"""Whether scores, groups or samples differ."""
