"""The last line of a saved text or Markdown report, by which mlhet later knows the file as its own.

People write on in such files, so the line has a checksum: once edited, a report is no longer mlhet's.
"""

import re
import zlib

from mlhet.version import __version__

SIGNATURE = re.compile(rb"\nMade with mlhet \S+ \(checksum ([0-9a-f]{8})\)\.\n\Z")


def signed(text: str) -> str:
    checksum = zlib.crc32(text.encode("utf-8", "backslashreplace"))
    return f"{text}\nMade with mlhet {__version__} (checksum {checksum:08x}).\n"


def is_signed(content: bytes) -> bool:
    found = SIGNATURE.search(content)
    return found is not None and zlib.crc32(content[: found.start()]) == int(found[1], 16)
