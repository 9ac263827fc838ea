"""Points as complex numbers, where turning is a product."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from activevision.scene import Points

Complex: TypeAlias = NDArray[np.complex128]


def as_complex(points: Points) -> Complex:
    return np.asarray(points[:, 0] + 1j * points[:, 1], dtype=np.complex128)


def as_points(numbers: Complex) -> Points:
    return np.column_stack([numbers.real, numbers.imag])
