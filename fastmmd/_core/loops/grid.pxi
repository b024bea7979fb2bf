# Chebyshev series on the cells of a grid of up to three axes. _engine/grid.py has the method.
#
# A cell's series has a term T_a(x) T_b(y) T_c(z) for each [a][b][c]. With fewer axes, the first
# ones have the single term 1. The number of terms on an axis is a multiple of TERM_GROUP.

cdef enum:
    TERM_GROUP = 8  # sums held in registers at a go

ctypedef struct Chebyshev:
    real values[3][MOST_TERMS][GRID_ROWS]
    int n_terms[3]


cdef inline void tabulate(const CellRows* rows, Chebyshev* table) noexcept nogil:
    cdef int axis, term, i, unused = 3 - rows.n_axes
    cdef vec x, last, this
    for axis in range(3):
        table.n_terms[axis] = 1 if axis < unused else rows.n_terms
        for i from 0 <= i < rows.count by LANES:
            x = load_doubles(&rows.positions[max(0, axis - unused)][i])
            last, this = x, splat(1)  # T_-1 equals T_1
            for term in range(table.n_terms[axis]):
                store(&table.values[axis][term][i], this)
                last, this = this, (x + x) * this - last


cdef void add_cell_moments(const CellRows* rows, void* moments) noexcept nogil:
    """Add the weighted sum of each term over the rows."""
    cdef Chebyshev table
    cdef real* out = <real*> moments
    cdef vec totals[TERM_GROUP]
    cdef vec outer
    cdef int a, b, group, c, i
    tabulate(rows, &table)
    for a in range(table.n_terms[0]):
        for i in range(vectors_for(rows.count) * LANES):
            table.values[0][a][i] *= rows.values[i]
        for b in range(table.n_terms[1]):
            for group from 0 <= group < rows.n_terms by TERM_GROUP:
                for c in range(TERM_GROUP):
                    totals[c] = splat(0)
                for i from 0 <= i < rows.count by LANES:
                    outer = load(&table.values[0][a][i]) * load(&table.values[1][b][i])
                    for c in range(TERM_GROUP):
                        totals[c] += outer * load(&table.values[2][group + c][i])
                for c from 0 <= c < TERM_GROUP by LANES:
                    store(out, load(out) + fold(totals + c))
                    out += LANES


cdef void evaluate_cell(CellRows* rows, const void* coefficients) noexcept nogil:
    """Set the rows' values to that of the series."""
    cdef Chebyshev table
    cdef const real* line
    cdef vec inner[TERM_GROUP]
    cdef vec total, of_a, of_b
    cdef int a, b, group, c, i
    tabulate(rows, &table)
    for i from 0 <= i < rows.count by LANES:
        total = splat(0)
        for group from 0 <= group < rows.n_terms by TERM_GROUP:
            line = <const real*> coefficients + group
            for c in range(TERM_GROUP):
                inner[c] = load(&table.values[2][group + c][i])
            for a in range(table.n_terms[0]):
                of_a = splat(0)
                for b in range(table.n_terms[1]):
                    of_b = splat(0)
                    for c in range(TERM_GROUP):
                        of_b += splat(line[c]) * inner[c]
                    of_a += of_b * load(&table.values[1][b][i])
                    line += rows.n_terms
                total += of_a * load(&table.values[0][a][i])
        store_doubles(&rows.values[i], total)


cdef inline void translate_lines(
    const real* source, const real* matrix, int n_terms, int others, real* target, int lines
) noexcept nogil:
    cdef vec totals[TERM_GROUP]
    cdef int p, q, line
    for q from 0 <= q < n_terms by LANES:
        for line in range(lines):
            totals[line] = load(target + line * n_terms + q)
        for p in range(n_terms):
            for line in range(lines):
                totals[line] += splat(source[p * others + line]) * load(matrix + p * n_terms + q)
        for line in range(lines):
            store(target + line * n_terms + q, totals[line])


cdef void translate_cell(
    const void* source, const void* matrix, int n_terms, int others, void* target
) noexcept nogil:
    """target[r][q] += source[p][r] matrix[p][q], for `others` values of r.

    The first axis thereby comes last, so doing this once for each axis restores their order.
    """
    cdef int r
    if others == 1:
        translate_lines(<const real*> source, <const real*> matrix, n_terms, 1, <real*> target, 1)
        return
    for r from 0 <= r < others by TERM_GROUP:
        translate_lines(
            <const real*> source + r, <const real*> matrix, n_terms, others,
            <real*> target + r * n_terms, TERM_GROUP,
        )
