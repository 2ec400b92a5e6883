"""What `het pool` reads: centres' JSON results, or one table of published AUCs."""

import json
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from mlhet.core.data.frames import as_table
from mlhet.core.data.options import checked, user_path
from mlhet.core.data.reading import Reading
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError
from mlhet.core.heterogeneity.portable.centres import Document, centres_in
from mlhet.core.heterogeneity.portable.options import AucColumns, PooledScore
from mlhet.core.heterogeneity.portable.pooling import PooledCentres, pool_centres
from mlhet.core.heterogeneity.portable.published import studies_in
from mlhet.core.result import Result
from mlhet.files.existing import kind_at
from mlhet.files.saved import document_in
from mlhet.files.tables import file_titles, read_table

_MOST_BYTES = 500_000_000


@checked
def pool_results(
    results: Any,
    *,
    names: Sequence[str] | None = None,
    score: PooledScore = None,
    name: str | None = None,
    auc: str | None = None,
    low: str | None = None,
    high: str | None = None,
    se: str | None = None,
    positives: str | None = None,
    negatives: str | None = None,
    size: str | None = None,
) -> PooledCentres:
    """Pool centres' AUCs, and their calibration where they have it, with the range for a new site.

    `results` is a list, each from `effect_sizes`, `calibration` or `apply_model`: the result itself, the
    path of its JSON, or that JSON as a dict. `names` name them. Or it is one data frame of published AUCs,
    whose columns are found by their usual names, or by the keywords from `name` on.
    """
    columns = AucColumns.among(locals())
    if isinstance(results, str | PathLike | Result) or (
        isinstance(results, Mapping) and "verdict" in results
    ):
        results = [results]
    if not isinstance(results, list | tuple):
        return _pool_table(as_table(results), columns, score)
    if names is not None and len(names) != len(results):
        raise InputError(f"There are {len(results)} results, but {len(names)} names.", "--names")
    if results and all(isinstance(each, str | PathLike) for each in results) and names is None:
        return pool_files(list(map(user_path, results)), columns, score, Reading())
    titles = names or [f"centre {at}" for at in range(1, len(results) + 1)]
    return _pool_documents(list(zip(titles, map(_as_document, results), strict=True)), columns, score)


def pool_files(
    paths: Sequence[Path], columns: AucColumns, score: str | None, reading: Reading
) -> PooledCentres:
    if len(paths) == 1 and kind_at(paths[0]) is None and not _is_result(paths[0]):
        return _pool_table(read_table(paths, reading), columns, score)
    reading.refuse("is for a table of AUCs, and not for JSON results")
    return _pool_documents(
        list(zip(file_titles(paths), map(_document_in, paths), strict=True)), columns, score
    )


def _pool_table(table: Table, columns: AucColumns, score: str | None) -> PooledCentres:
    if score is not None:
        raise InputError("--score is for JSON results. Name a table's column with --auc.", "--score")
    studies, account = studies_in(table, columns)
    return pool_centres(studies, are_published=True).with_account(account)


def _pool_documents(
    documents: Sequence[tuple[str, Document]], columns: AucColumns, score: str | None
) -> PooledCentres:
    columns.refuse("is for a table of AUCs, and not for JSON results")
    if not documents:
        raise InputError("There is no result to pool.")
    centres, account = centres_in(documents, score)
    return pool_centres(centres).with_account(account)


def _as_document(result: object) -> Document:
    if isinstance(result, Result):
        return json.loads(result.to_json())
    if isinstance(result, str | PathLike):
        return _document_in(user_path(result))
    if isinstance(result, Mapping):
        return result
    raise InputError(f"A result is needed, or the path of its JSON, and not a {type(result).__name__}.")


def _is_result(path: Path) -> bool:
    """Whether the file is a JSON result, even one that another program has reformatted.

    A pipe can be read only once, so it is not looked into, and is taken for a table.
    """
    try:
        return path.suffix.lower() == ".json" and path.is_file() and "verdict" in _document_in(path)
    except InputError:
        return False


def _document_in(path: Path) -> Document:
    document = document_in(path, "result", _MOST_BYTES)
    if not isinstance(document, dict):
        raise InputError(
            f"{path} is not a JSON result, or is damaged. Give results that were saved with --json, or one "
            "table of AUCs alone."
        )
    return document
