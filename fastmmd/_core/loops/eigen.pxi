# Eigenvalues and eigenvectors of a small symmetric matrix.
#
# LAPACK's bits depend on its thread count, and the landmark tests promise equal bits. This is
# the textbook way: Householder reflections to a tridiagonal matrix, then implicit QL steps.

cdef enum:
    MOST_QL_STEPS = 60  # for one eigenvalue, which takes two or three


cdef inline void add_multiple(real* target, real factor, const real* x, int count) noexcept nogil:
    cdef int i
    for i in range(count):
        target[i] += factor * x[i]


cdef void tridiagonalise(real* a, int n, real* diagonal, real* beside) noexcept nogil:
    """Row k of `a` keeps, right of the diagonal, the v of the kth reflection I - v v^T."""
    cdef real norm, scale
    cdef real* v
    cdef real* row
    cdef real* p
    cdef int k, i, j, m
    for k in range(n):
        m, v = n - k - 1, a + k * n + k + 1
        p = beside + k + 1  # not yet in use
        diagonal[k], norm = a[k * n + k], sqrt(dot(v, v, m))
        if norm < 1e-100:  # nothing to reflect, in a matrix whose largest value is 1
            beside[k] = 0
            memset(v, 0, m * sizeof(real))
            continue
        beside[k] = -copysign(norm, v[0])
        scale = 1 / sqrt(norm * (norm + fabs(v[0])))
        v[0] -= beside[k]
        for i in range(m):
            v[i] *= scale
        # The rest B of the matrix becomes B - v p^T - p v^T, with p = Bv - (v.Bv / 2) v.
        for i in range(m):
            p[i] = dot(v + (i + 1) * n, v, m)
        add_multiple(p, -dot(v, p, m) / 2, v, m)
        for i in range(m):
            row, scale, norm = v + (i + 1) * n, v[i], p[i]
            for j in range(m):
                row[j] -= scale * p[j] + norm * v[j]


cdef void multiply_reflections(const real* a, int n, real* vectors) noexcept nogil:
    cdef const real* v
    cdef real* row
    cdef int k, i
    memset(vectors, 0, <Py_ssize_t> n * n * sizeof(real))
    for k in range(n - 1, -1, -1):
        vectors[k * n + k], v = 1, a + k * n + k + 1
        for i in range(k + 1, n):
            row = vectors + i * n + k + 1
            add_multiple(row, -dot(row, v, n - k - 1), v, n - k - 1)


cdef void ql_step(real* d, real* e, int first, int last, real* vectors, int n) noexcept nogil:
    """One step with Wilkinson's shift on the block first..last, by plane rotations."""
    cdef real g = (d[first + 1] - d[first]) / (2 * e[first])
    cdef real sine = 1, cosine = 1, moved = 0, f, b, r
    cdef real* upper
    cdef real* lower
    cdef int i, j
    g = d[last] - d[first] + e[first] / (g + copysign(sqrt(g * g + 1), g))
    for i in range(last - 1, first - 1, -1):
        f, b = sine * e[i], cosine * e[i]
        r = e[i + 1] = sqrt(f * f + g * g)
        if r == 0:  # the block has split here
            d[i + 1] -= moved
            e[last] = 0
            return
        sine, cosine, g = f / r, g / r, d[i + 1] - moved
        r = (d[i] - g) * sine + 2 * cosine * b
        moved = sine * r
        d[i + 1], g = g + moved, cosine * r - b
        upper, lower = vectors + i * n, vectors + (i + 1) * n
        for j in range(n):
            f, b = upper[j], lower[j]
            upper[j], lower[j] = cosine * f - sine * b, sine * f + cosine * b
    d[first] -= moved
    e[first], e[last] = g, 0


cdef void diagonalise(void* matrix, int n, void* values, void* vectors) noexcept nogil:
    """Write n eigenvalues, in no order, and their vectors as rows. `values` has room for 2 n.

    The matrix must be scaled to a largest value of 1, and is overwritten.
    """
    cdef real* d = <real*> values
    cdef real* e = d + n
    cdef int first, last
    tridiagonalise(<real*> matrix, n, d, e)
    multiply_reflections(<const real*> matrix, n, <real*> vectors)
    for first in range(n):
        for _ in range(MOST_QL_STEPS):
            last = first
            while last < n - 1 and fabs(e[last]) > 2.0 ** -52 * (1 + fabs(d[last])):
                last += 1
            if last == first:
                break
            ql_step(d, e, first, last, <real*> vectors, n)
