import numpy as np
import pytest
from scipy.linalg import eigvalsh_tridiagonal

from mlhet.core.stats.lapack import solve_positive, tridiagonal, whitened_rows


@pytest.fixture(params=[1, 2, 7, 150])
def matrix(request):
    root = np.random.default_rng(request.param).normal(size=(request.param, request.param + 3))
    return root @ root.T


def test_the_solution_is_numpys(matrix):
    vector = np.arange(len(matrix)) - 2
    assert solve_positive(matrix.copy(), vector) == pytest.approx(np.linalg.solve(matrix, vector))


def test_whitened_rows_have_the_inner_products_of_the_inverse(matrix):
    rows = np.random.default_rng(0).normal(size=(5, len(matrix)))
    white = whitened_rows(matrix.copy(), rows.copy())
    assert white @ white.T == pytest.approx(rows @ np.linalg.inv(matrix) @ rows.T)


def test_a_tridiagonal_matrix_keeps_the_eigenvalues_and_the_last_coordinate(matrix):
    diagonal, beside = tridiagonal(matrix.copy())
    assert eigvalsh_tridiagonal(diagonal, beside) == pytest.approx(np.linalg.eigvalsh(matrix))
    assert diagonal[-1] == pytest.approx(matrix[-1, -1])
    assert np.linalg.norm(beside[-1:]) == pytest.approx(np.linalg.norm(matrix[-1, :-1]))


def test_a_matrix_that_is_not_positive_is_an_error():
    with pytest.raises(np.linalg.LinAlgError):
        solve_positive(np.array([[1.0, 2], [2, 1]]), np.ones(2))


@pytest.mark.parametrize("matrix", [np.eye(3, dtype="f4"), np.eye(6)[::2, ::2]], ids=["single", "strided"])
def test_memory_that_lapack_would_misread_is_refused(matrix):
    with pytest.raises(TypeError):
        solve_positive(matrix, np.ones(3))
