"""Which format a file has, told by its first bytes and not by its name."""

import re
from typing import IO

from mlhet.core.errors import InputError
from mlhet.files.formats.part import damage_reported

_START_BYTES = 512
_TEXT_START = rb"(?:\xef\xbb\xbf)?\s*"

STATISTICS_FILES = {
    "dta": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01",
    "sav": rb"\$FL[23]",
    "por": rb".{40}ASCII SPSS PORT FILE",
    "sas7bdat": rb"\0{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
}
"""By ReadStat's names for them."""

COMPRESSIONS = {rb"\x1f\x8b": "gzip", rb"BZh[1-9]1AY": "bz2", rb"\xfd7zXZ": "lzma"}
"""The standard library's module for each."""

_READERS = {
    "parquet": rb"PAR1\x15",
    "npy": rb"\x93NUMPY",
    "matlab": rb"MATLAB [57]\.\d MAT-file|# Created by Octave",
    "r": rb"RD[ABX][23]\r?\n|X\n\0\0\0[\2\3]|B\n[\2\3]\0\0\0|A\r?\n[23]\r?\n\d{6}\r?\n\d{6}\r?\n",
    "statistics": b"|".join(STATISTICS_FILES.values()),
    "json_lines": _TEXT_START + rb'(?:(?:#|//|```)[^\n]*\n\s*)*\{ *"|\xff\xfe\{\0"\0',  # the last is UTF-16
    "workbook": rb"\xd0\xcf\x11\xe0",
}
"""The modules of this folder. A zip archive is told by its members, and all else is delimited text."""

_AS_CSV = "Save the table as CSV"
_NOT_READ = {
    rb"\x80[\2-\5]": f"a pickle, which can run code. {_AS_CSV}",
    rb"\x89HDF": f"an HDF5 file that MATLAB did not write. {_AS_CSV}",
    rb"Octave-1-": "in Octave's binary format. Save it with the -v7 flag",
    rb"ARROW1\0|FEA1\0": "a Feather or Arrow file. Save the table as Parquet",
    rb"ORC[\0-\x1f]|Obj\x01": "an ORC or Avro file. Save the table as Parquet",
    rb"SQLite format 3|.{8}DUCK|\0\x01\0\0Standard (?:Jet|ACE)": f"a database. {_AS_CSV}",
    rb"\0{12}\xc2\xea\x81\x63": "a SAS catalogue of formats. Give the .sas7bdat file beside it",
    rb"\*\*COMPRESSED\*\*": "from SAS's PROC CPORT. Save the table as .sas7bdat, or with the XPORT engine",
    rb"CDF[\1\2\5]": f"a NetCDF file. {_AS_CSV}",
    rb"\x6c\x1b\x01": "a PLINK .bed file. Export the genotypes with `plink --recode A`",
    rb".{344}n[+i]1\0|.{4}n[+i]2\0": "a NIfTI image, which only `mlhet het estimate --weights` reads",
    rb".{128}DICM": "a DICOM image, not a table",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*": "a picture, not a table",
    rb"%PDF-": "a PDF document, not a table",
    b"|".join(COMPRESSIONS): "compressed twice. Unpack it",
    rb"\x28\xb5\x2f\xfd|\x04\x22\x4d\x18": "compressed with Zstandard or LZ4. Unpack it",
    rb"7z\xbc\xaf|Rar!\x1a|.{257}ustar[ \0]": "a 7z, RAR or tar archive. Unpack it",
    rb"version https://git-lfs": "a Git LFS pointer, not the file itself. Run `git lfs pull`",
    _TEXT_START + rb"(?:\{|\[\s*[\[{]|\[\r?\n)": "JSON, but not JSON Lines with one object on each line. "
    + _AS_CSV,
    _TEXT_START + rb"<(?:\?xml|(?i:html|!doctype|table))": f"XML or HTML, whatever its name. {_AS_CSV}",
}


def start_of_stream(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    start = stream.read(_START_BYTES)
    stream.seek(0)
    return start


def format_of(stream: IO[bytes], source: str) -> str:
    """The name of the module that reads it. A known format that none reads is named in an error."""
    start = start_of_stream(stream)
    if not start:
        raise InputError(f"{source} is empty.")
    if start.startswith(b"PK\x03\x04"):
        return _format_of_archive(stream, source)
    for name, signature in _READERS.items():
        if re.match(signature, start, re.DOTALL):
            return name
    for signature, description in _NOT_READ.items():
        if re.match(signature, start, re.DOTALL):
            raise InputError(f"{source} is {description}.")
    return "delimited"


def _format_of_archive(stream: IO[bytes], source: str) -> str:
    from zipfile import ZipFile

    with (
        damage_reported(source, "a workbook or .npz file; it is damaged or cut short"),
        ZipFile(stream) as zip,
    ):
        names = zip.namelist()
        kind = zip.open("mimetype").read(100) if "mimetype" in names else b""
    if "xl/workbook.xml" in names or kind.endswith(b"opendocument.spreadsheet"):
        return "workbook"
    if all(name.endswith(".npy") for name in names):
        return "npz"
    if "xl/workbook.bin" in names:
        raise InputError(f"{source} is a binary Excel workbook (.xlsb). Save it as .xlsx.")
    if any(name.endswith("/data.pkl") for name in names):
        raise InputError(
            f"{source} is a PyTorch pickle, which can run code. Save the arrays with numpy.savez."
        )
    if "[Content_Types].xml" in names or kind:
        raise InputError(f"{source} is an office document, but no workbook. {_AS_CSV}.")
    raise InputError(f"{source} is a zip archive, but no workbook or .npz file. Unpack it.")
