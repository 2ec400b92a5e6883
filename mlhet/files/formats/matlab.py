"""MATLAB's .mat files from v5 to v7.3, and Octave's text form of them."""

from typing import IO

from mlhet.core.data.reading import Reading
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError
from mlhet.files.formats.arrays import table_of_variables
from mlhet.files.formats.detection import start_of_stream
from mlhet.files.formats.isolated import isolated
from mlhet.files.formats.matlab_variables import v5_variables, v73_variables
from mlhet.files.formats.octave import octave_variables
from mlhet.files.formats.part import Part, damage_reported


def read(stream: IO[bytes], source: str, reading: Reading, part: Part) -> Table:
    start = start_of_stream(stream)
    with damage_reported(source, "a .mat file; it is damaged or cut short"):
        if start.startswith(b"#"):
            found = octave_variables(stream, source)
        else:
            found = isolated(v5_variables if start.startswith(b"MATLAB 5") else v73_variables, stream, source)
    variables = {name: array for name, array in found.items() if array.size > 1}
    if not variables:
        raise InputError(
            f"{source} holds no vector or matrix. A MATLAB table, string or categorical array cannot be "
            "read from a .mat file: save it with writetable."
        )
    return table_of_variables(source, variables, reading)
