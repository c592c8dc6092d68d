// cuSPARSE's product, with its analysis done beforehand, and conjugate gradients written with it and cuBLAS.
#include "peers/cuda/data.cuh"
#include "rows/sparse_rows.hpp"

#include <cusparse.h>

namespace cuda_peers {

/// `q = A p`, by the faster of cuSPARSE's two algorithms for CSR.
struct sparse_system : data<double> {
    thrust::device_vector<int> starts, columns;
    thrust::device_vector<double> entries, r, x;
    cusparseHandle_t handle = nullptr;
    cusparseSpMatDescr_t a = nullptr;
    cusparseDnVecDescr_t p = nullptr, q = nullptr;
    cusparseSpMVAlg_t algorithm = CUSPARSE_SPMV_CSR_ALG1;
    const double one = 1, zero = 0;

    explicit sparse_system(const csr& host)
        : data(host.rows(), 1), starts(host.starts), columns(host.columns), entries(host.values), r(n), x(n) {
        cusparseCreate(&handle);
        cusparseCreateDnVec(&p, n, in(0), CUDA_R_64F);
        cusparseCreateDnVec(&q, n, out(), CUDA_R_64F);
        const auto second = analyse(CUSPARSE_SPMV_CSR_ALG2);
        if (second < analyse(CUSPARSE_SPMV_CSR_ALG1)) analyse(CUSPARSE_SPMV_CSR_ALG2);
    }

    ~sparse_system() {
        cusparseDestroySpMat(a);
        cusparseDestroyDnVec(p);
        cusparseDestroyDnVec(q);
        cusparseDestroy(handle);
    }

    /// Returns the time of a few products.
    std::chrono::nanoseconds analyse(cusparseSpMVAlg_t chosen) {
        algorithm = chosen;
        if (a != nullptr) cusparseDestroySpMat(a);
        cusparseCreateCsr(&a, n, n, static_cast<std::int64_t>(entries.size()), starts.data().get(),
                          columns.data().get(), entries.data().get(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                          CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F);
        cusparseSpMV_bufferSize(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, a, p, &zero, q, CUDA_R_64F, algorithm,
                                &scratch_bytes);
        scratch.resize(scratch_bytes);
        cusparseSpMV_preprocess(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, a, p, &zero, q, CUDA_R_64F, algorithm,
                                temporary());
        multiply();
        finish();
        const auto start = std::chrono::steady_clock::now();
        for (int k = 0; k < 10; ++k) multiply();
        finish();
        return std::chrono::steady_clock::now() - start;
    }

    void multiply() {
        cusparseSpMV(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, a, p, &zero, q, CUDA_R_64F, algorithm,
                     temporary());
    }

    /// The coefficients go through the host, as in NVIDIA's own sample.
    void solve(int iterations) {
        thrust::fill(x.begin(), x.end(), 0.0);
        thrust::fill(r.begin(), r.end(), 1.0);
        inputs[0] = r;
        for (double rr = n; iterations > 0; --iterations) {
            double pq = 0, next = 0;
            multiply();
            cublasDdot(blas, n, in(0), 1, out(), 1, &pq);
            const double alpha = rr / pq, minus_alpha = -alpha;
            cublasDaxpy(blas, n, &alpha, in(0), 1, x.data().get(), 1);
            cublasDaxpy(blas, n, &minus_alpha, out(), 1, r.data().get(), 1);
            cublasDdot(blas, n, r.data().get(), 1, r.data().get(), 1, &next);
            const double beta = next / std::exchange(rr, next);
            cublasDgeam(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, 1, &beta, in(0), n, &one, r.data().get(), n, in(0), n);
        }
    }
};

const registration sparse_file([] {
    if (!has_cuda()) return;
    for (const sparse_row& job : sparse_product_rows())
        enter(job, "cuSPARSE", [job](std::size_t) {
            const auto s = std::make_shared<sparse_system>(job.matrix());
            return trial{[s] { s->multiply(); }, finish, [s](std::size_t i) -> double { return s->output[i]; }};
        });
    for (const sparse_row& job : cg_rows())
        enter(job, "cuSPARSE", [job](std::size_t) {
            const auto s = std::make_shared<sparse_system>(job.matrix());
            return trial{[=] { s->solve(job.steps); }, finish, [s](std::size_t i) -> double { return s->x[i]; }};
        });
});

} // namespace cuda_peers
