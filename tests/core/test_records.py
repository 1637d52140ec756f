import numpy as np

from game.core.records import indices_of


def test_ids_have_the_same_indices_whether_few_or_many_are_sought():
    known, sought = np.array([2, 5, 9]), np.array([9, 0, 2, 3, -4, 10, 2**40, 5])
    assert indices_of(sought, known).tolist() == [2, -1, 0, -1, -1, -1, -1, 1]
    assert indices_of(np.tile(sought, 3), known).tolist() == 3 * [2, -1, 0, -1, -1, -1, -1, 1]
