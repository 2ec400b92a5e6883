import numpy as np
import pytest

from mlhet import InputError
from mlhet.files.weight_maps import read_maps

nibabel = pytest.importorskip("nibabel")


@pytest.mark.parametrize("stored", [np.int16, np.uint8, np.float32])
@pytest.mark.parametrize("background", [0, np.nan])
def test_a_map_of_scaled_integers_keeps_its_mask(tmp_path, stored, background):
    values = np.random.default_rng(0).choice([-1.3, 0.4, 0.9, 2.7], (4, 5, 3))
    values[:2] = background
    nibabel.save(nibabel.Nifti1Image(values, np.eye(4), dtype=stored), path := tmp_path / "a.nii")
    (vector,) = read_maps([path], ["a"])
    np.testing.assert_allclose(vector.values, values[2:].ravel(), atol=0.01)


def test_cifti_maps(tmp_path):
    def saved(name, values, side):
        brain = nibabel.cifti2.BrainModelAxis.from_mask(np.ones(values.shape[1]), f"cortex_{side}")
        image = nibabel.Cifti2Image(values, (nibabel.cifti2.ScalarAxis(["w"] * len(values)), brain))
        image.to_filename(path := tmp_path / f"{name}.dscalar.nii")
        return path

    values = np.random.default_rng(0).normal(size=(3, 20))
    paths = [saved("a", values[:2], "left"), saved("b", values[2:], "left")]
    np.testing.assert_allclose([vector.values for vector in read_maps(paths, "ab")], values)
    nibabel.save(nibabel.Nifti1Image(values[0], np.eye(4)), volume := tmp_path / "c.nii")
    for other in (saved("c", values[2:], "right"), volume):
        for pair in ([paths[0], other], [other, paths[0]]):
            with pytest.raises(InputError, match="different grids"):
                read_maps(pair, "ab")
