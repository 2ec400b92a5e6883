"""One table of typed columns, and the rules that take a file, a frame or an array to it."""
