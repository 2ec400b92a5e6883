"""The sample files. Each module here simulates one, and `text()` gives its CSV."""

import pkgutil
from importlib import import_module
from pathlib import Path

from mlhet.core.errors import InputError
from mlhet.files.write import write_whole


def write_samples(folder: Path, *, replace: bool = False) -> dict[Path, str]:
    """Write every sample, and return what each file holds."""
    modules = {
        folder / f"{found.name}.csv": import_module(f"{__name__}.{found.name}")
        for found in pkgutil.iter_modules(__path__)
        if not found.name.startswith("_")
    }
    contents = {path: module.text().encode() for path, module in modules.items()}
    stale = [path for path, content in contents.items() if not path.exists() or path.read_bytes() != content]
    if not replace and (taken := [path for path in stale if path.exists()]):
        raise InputError(f"{taken[0]} exists and is not this sample. Choose another folder, or give --force.")
    folder.mkdir(parents=True, exist_ok=True)
    for path in stale:
        write_whole(path, contents[path], force=replace)
    return {path: (module.__doc__ or "").splitlines()[0] for path, module in modules.items()}
