"""The formats of table files. Each gives a `Sheet`; `files.table` is the way in."""
