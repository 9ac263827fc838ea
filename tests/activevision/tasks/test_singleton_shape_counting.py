from itertools import combinations

import numpy as np
from scipy.spatial.distance import cdist

from tests.activevision.tasks.comparing import (
    ROUNDING_PX,
    assert_clear_and_of_one_size,
    assert_visibly_different,
    centred,
    every_level,
    items,
    tagged_numbers,
    things,
)

GAPS_PX = {0: 36, 1: 18, 2: 13, 3: 9.5, 4: 7.5, 5: 6, 6: 6.5, 7: 6.5, 8: 8, 9: 8}


@every_level
def test_the_answer_counts_shapes_without_a_twin_and_the_rest_visibly_differ(difficulty, seeds):
    for item in items("singleton_shape_counting", difficulty, seeds):
        outlines = np.array([centred(shape.points) for shape in things(item.scene)])
        flat = outlines.reshape(len(outlines), -1)
        same = cdist(flat, flat, "chebyshev") < ROUNDING_PX
        singles = int((same.sum(1) == 1).sum())
        assert singles == int(item.answer)
        assert singles < len(outlines) / 2
        assert tagged_numbers(item) == list(range(1, singles + 1))
        for pair in combinations(outlines[np.unique(same.argmax(1))], 2):
            # Widths or heights that differ by twice the gap settle it under every shift.
            if np.abs(np.subtract(*np.ptp(pair, axis=1))).max() < 2 * GAPS_PX[difficulty]:
                assert_visibly_different(*pair, GAPS_PX[difficulty])
        assert_clear_and_of_one_size(item.scene, 20)
