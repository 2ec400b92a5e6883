"""Multi-site data: one table with a row for each subject, or one file for each site."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mlhet.core.data.combining import FILE
from mlhet.core.data.reading import Reading
from mlhet.core.heterogeneity.options import SiteColumns
from mlhet.core.heterogeneity.sites.intake.columns import USUAL_SITE
from mlhet.core.heterogeneity.sites.intake.subjects import SiteSubjects, subjects_in
from mlhet.files.tables import read_table


def load_sites(paths: Sequence[Path], reading: Reading, columns: SiteColumns) -> SiteSubjects:
    """Of several files, the names are the sites unless a column holds those. They are never a feature."""
    table = read_table(paths, reading)
    if len(paths) > 1:
        site = columns.site or (None if table.named(USUAL_SITE) else FILE)
        columns = replace(columns, site=site, exclude=[*(columns.exclude or ()), FILE])
    return subjects_in(table, columns)
