# The eigenproblems of loops/eigen.pxi, with a task for each matrix.

cdef class Eigenproblems(Job):
    cdef const Loops* loops
    cdef Py_ssize_t size
    cdef double* matrices
    cdef double* values
    cdef double* vectors

    cdef void work(self, void* slot, void* _scratch) noexcept nogil:
        cdef Py_ssize_t task = (<Py_ssize_t*> slot)[0], n = self.size
        self.loops.diagonalise(
            self.matrices + task * n * n, n, self.values + task * 2 * n, self.vectors + task * n * n
        )


def diagonalise(Build build not None, matrices):
    """Eigenvalues[k][i] and their vectors[k][i][:]. Overwrites the matrices."""
    cdef Eigenproblems job = Eigenproblems()
    job.loops, job.tasks, job.size = float64_loops(build), len(matrices), matrices.shape[1]
    values, vectors = np.empty((job.tasks, 2 * job.size)), np.empty(matrices.shape)
    job.matrices = <double*> writable(matrices, sizeof(double), job.tasks * job.size * job.size)
    job.values, job.vectors = doubles(values), doubles(vectors)
    job.task_cycles = (job.size + 60.0) * job.size * job.size + 1
    run(job, None)
    return values[:, : job.size], vectors
