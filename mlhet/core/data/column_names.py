"""What a column's name says about the column, however it is spelled."""

import re

SUBJECT = re.compile(
    r"(sub|subj|subject|participant|patient|pat|person|individual|record)_?(id|no|nr|num|number|code|key)?|"
    r"id|pid|ptid|rid|eid|iid|mrn|usubjid|(case|src_subject)_?id"
)
"""Matches the `words` of a column that names the subjects."""

_SEPARATOR = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
_COPY_NUMBER = re.compile(r" \(\d+\)$")


def words(name: str) -> str:
    """`SubjectID`, `Subject.Id` and the reader's `subject id (2)` all become `subject_id`."""
    return _SEPARATOR.sub("_", _COPY_NUMBER.sub("", name)).strip("_").casefold()
