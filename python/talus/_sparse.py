"""SciPy's sparse arrays. SciPy is imported only when one is asked for."""
from typing import Any

import numpy as np
from numpy.typing import NDArray


def scipy_from_compressed_rows(values: Any, column_indices: Any, row_starts: Any, shape: tuple[int, ...]) -> Any:
    from scipy.sparse import csr_array
    # Some of SciPy's solvers take only 32-bit indices.
    index = np.int32 if max(len(values), *shape) <= np.iinfo(np.int32).max else np.int64
    return csr_array((values, column_indices.astype(index), row_starts.astype(index)), shape=shape)


def scipy_from_talus(matrix: Any) -> Any:
    return scipy_from_compressed_rows(matrix.values, matrix.columnIndices, matrix.rowStarts,
                                      (matrix.rows, matrix.columns))


def scipy_from_dense(matrix: NDArray[np.float64]) -> Any:
    """It stores the zeros too, so that the structure does not depend on the point."""
    rows, columns = matrix.shape
    return scipy_from_compressed_rows(matrix.ravel(), np.tile(np.arange(columns), rows), np.arange(rows + 1) * columns,
                                      matrix.shape)


def fields_from_scipy(array: Any) -> tuple[Any, ...]:
    """The fields of a `SparseMatrix`, whose columns rise within each row."""
    rows = array.tocsr(copy=True)
    rows.sum_duplicates()
    return *rows.shape, rows.indptr, rows.indices, rows.data
