"""Weight maps in NIfTI and CIFTI files, as vectors over the voxels."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError
from zlib import error as ZlibError

import numpy as np

from mlhet.core.errors import InputError, require_extra
from mlhet.core.heterogeneity.weights.vectors import Vector
from mlhet.files.formats import limits

_ENDINGS = (".nii", ".nii.gz", ".img", ".hdr")
_SAME_PLACE = 0.001
"""Millimetres. Headers hold their grids in single precision."""


def is_map(path: Path) -> bool:
    return path.name.casefold().endswith(_ENDINGS)


def read_maps(paths: Sequence[Path], titles: Sequence[str]) -> list[Vector]:
    """A vector for each volume. A voxel that is 0 or NaN lies outside the map's mask."""
    nibabel = require_extra("nibabel", "nifti", "Reading NIfTI")
    damage = (
        nibabel.filebasedimages.ImageFileError,
        nibabel.spatialimages.HeaderDataError,
        EOFError,
        TypeError,
        ValueError,
        ExpatError,
        ZlibError,
    )
    first: Any = None
    maps: dict[str, np.ndarray] = {}
    cells = 0
    for path, title in zip(paths, titles, strict=True):
        try:
            image = nibabel.load(path)
            first = first or image
            _check_grid(image, path, first, paths[0])
            cells += int(np.prod(image.shape, dtype=float))
            limits.check(path.name, cells, limits.MAX_CELLS, "voxels, with the maps before it")
            volumes = _volumes(image)
        except InputError:
            raise
        except damage as error:
            raise InputError(
                f"{path.name} is damaged, or is not a NIfTI image ({error}).", "--weights"
            ) from None
        maps |= {f"{title}: {i}" if len(volumes) > 1 else title: each for i, each in enumerate(volumes, 1)}

    in_any = np.flatnonzero(np.any([np.nan_to_num(each) != 0 for each in maps.values()], axis=0))
    places = np.transpose(np.unravel_index(in_any, _grid(first))).tolist()
    voxels = tuple(
        ("grayordinate " if _is_cifti(first) else "voxel ") + " ".join(map(str, place)) for place in places
    )
    return [
        Vector(name, np.where(each[in_any] == 0, np.nan, each[in_any]), voxels) for name, each in maps.items()
    ]


def _is_cifti(image: Any) -> bool:
    return hasattr(image, "nifti_header")


def _grid(image: Any) -> tuple[int, ...]:
    """A CIFTI file has a row for each map, and a column for each place on the cortex or below it."""
    return image.shape[-1:] if _is_cifti(image) else image.shape[:3]


def _volumes(image: Any) -> np.ndarray:
    values, size = image.get_fdata(caching="unchanged"), np.prod(_grid(image))
    if image.get_data_dtype().kind in "iu":
        # Scaled integers may have no exact 0. The background is then the step that is nearest to it.
        slope, intercept = image.dataobj.slope, image.dataobj.inter
        background = np.round(-intercept / slope) * slope + intercept
        values = np.where(abs(values - background) < abs(slope) / 2, 0, values)
    return values.reshape(-1, size) if _is_cifti(image) else values.reshape(size, -1).T


def _check_grid(image: Any, path: Path, first: Any, first_path: Path) -> None:
    if _is_cifti(image) != _is_cifti(first):
        problem = "only one is a CIFTI file"
    elif _grid(image) != _grid(first):
        sizes = " and ".join(" × ".join(map(str, _grid(each))) for each in (first, image))
        problem = f"they have {sizes} voxels"
    elif _is_cifti(image):
        if image.header.get_axis(image.ndim - 1) == first.header.get_axis(first.ndim - 1):
            return
        problem = "they cover different parts of the brain"
    elif not np.allclose(image.affine, first.affine, rtol=0, atol=_SAME_PLACE):
        problem = "their voxels differ in size, position or orientation"
    else:
        return
    raise InputError(
        f"{first_path.name} and {path.name} are on different grids: {problem}. Resample one to the other.",
        "--weights",
    )
