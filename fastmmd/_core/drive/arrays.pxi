# Addresses of arrays, checked so that a slip in Python cannot become a stray access.

cdef enum:
    CACHE_LINE = 64


cdef void* checked_address(
    object array, Py_ssize_t item_size, Py_ssize_t count, int flags
) except? NULL:
    cdef Py_buffer view
    if array is None:
        return NULL
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS | flags)
    cdef void* start = view.buf
    cdef bint fits = view.itemsize == item_size and view.len >= item_size * count
    PyBuffer_Release(&view)
    if not fits:
        raise ValueError(f"the core needs {count} items of {item_size} bytes")
    return start


cdef const void* readable(object array, Py_ssize_t item_size, Py_ssize_t count) except? NULL:
    """NULL for None. The caller keeps the array alive."""
    return checked_address(array, item_size, count, 0)


cdef void* writable(object array, Py_ssize_t item_size, Py_ssize_t count) except? NULL:
    return checked_address(array, item_size, count, PyBUF_WRITABLE)


cdef object as_indices(object values):
    """NumPy 1 counts in 32 bits on Windows. The caller keeps the result alive."""
    return None if values is None else np.ascontiguousarray(values, np.int64)


cdef const int64_t* rising(object array, Py_ssize_t count, int64_t most) except? NULL:
    """Indices from 0 to `most` that never fall."""
    cdef const int64_t* indices = <const int64_t*> readable(array, 8, count)
    cdef Py_ssize_t i
    for i in range(count if indices != NULL else 0):
        if not (indices[i - 1] if i else 0) <= indices[i] <= most:
            raise ValueError(f"the core needs rising indices up to {most}")
    return indices


cdef inline char* aligned(void* address) noexcept nogil:
    return <char*> address + (-<uintptr_t> address) % CACHE_LINE


cdef object padded(object values, Py_ssize_t count, object dtype):
    """A copy that fills whole panels, or None for None."""
    if values is None:
        return None
    out = np.zeros(round_up(count, SIDE), dtype)
    out[:count] = values
    return out
