"""NumPy's .npz files, whose arrays are taken as the variables of a .mat file are."""

from typing import IO
from zipfile import ZipFile

from mlhet.core.data.reading import Reading
from mlhet.core.data.table import Table
from mlhet.core.errors import listing
from mlhet.files.formats import limits
from mlhet.files.formats.arrays import table_of_variables
from mlhet.files.formats.npy import PICKLED, load_array
from mlhet.files.formats.part import Part, damage_reported


def read(stream: IO[bytes], source: str, reading: Reading, part: Part) -> Table:
    variables, pickled = {}, {}
    with damage_reported(source, "a .npz file; it is damaged or cut short"), ZipFile(stream) as archive:
        members = archive.infolist()
        limits.check_unpacked(source, sum(member.file_size for member in members), stream.seek(0, 2))
        for member in members:
            name = member.filename.removesuffix(".npy")
            with archive.open(member) as file:
                array = load_array(file, member.file_size, source)
            if array is None:
                pickled[name] = f'"{listing([name])}" {PICKLED}'
            elif array.size > 1:
                variables[name] = array
    return table_of_variables(source, variables, reading, pickled)
