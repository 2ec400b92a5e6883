"""Users' files in, typed inputs out; and the files that mlhet writes."""
