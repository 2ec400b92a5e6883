from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from mlhet.core.caching import cached_property


def test_two_objects_compute_at_once_and_each_only_once():
    both_are_computing = Barrier(2, timeout=20)

    class Fold:
        @cached_property
        def scores(self):
            both_are_computing.wait()
            return object()

    folds = Fold(), Fold()
    with ThreadPoolExecutor(2) as pool:
        first = list(pool.map(lambda fold: fold.scores, folds))
    assert first[0] is not first[1] and [fold.scores for fold in folds] == first
