def rows_of(table):
    """Each row's cells as text."""
    return list(map(list, zip(*(column.texts() for column in table.columns.values()), strict=True)))
