"""The sample files. Each module here simulates one, and `text()` gives its CSV."""

import pkgutil
from importlib import import_module
from pathlib import Path

from mlhet.core.errors import InputError
from mlhet.files.write import write_whole


def write_samples(folder: Path) -> dict[Path, str]:
    """Write every sample, and return what each file holds. A file of other content is never replaced."""
    modules = {
        folder / f"{found.name}.csv": import_module(f"{__name__}.{found.name}")
        for found in pkgutil.iter_modules(__path__)
        if not found.name.startswith("_")
    }
    contents = {path: module.text().encode() for path, module in modules.items()}
    for path, content in contents.items():
        if path.exists() and path.read_bytes() != content:
            raise InputError(f"{path} exists and is not this sample. Choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for path, content in contents.items():
        if not path.exists():
            write_whole(path, content)
    return {path: (module.__doc__ or "").splitlines()[0] for path, module in modules.items()}
