"""Signs in a table that its rows are not independent, equally weighted, fully followed subjects.

Each module looks for one kind of sign, and raises a `Stop` that names the options which settle it. The
topics' intakes call them, so the command, the app and a data frame are asked the same questions.
"""
