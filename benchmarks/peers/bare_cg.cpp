// Conjugate gradients in plain OpenCL: a matrix of five columns, three fused kernels, two small ones, and no look at
// the residual.
#include "harness/device_data.hpp"
#include "rows/sparse_rows.hpp"

namespace {

constexpr const char* cg_source = R"(
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
void leave_sum(double own, local double* shared, global double* to) {
    const uint lane = get_local_id(0);
    shared[lane] = own;
    for (uint active = 128; active > 0; active /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < active) shared[lane] += shared[lane + active];
    }
    if (lane == 0) *to = shared[0];
}
#define EACH(i, n) for (uint i = get_global_id(0); i < n; i += get_global_size(0))
kernel void multiply(global const int* columns, global const double* values, global const double* p, global double* q, global double* sums, uint n) {
    local double shared[256];
    double own = 0;
    EACH(i, n) {
        double row = 0;
        for (int k = 0; k < 5; ++k) row += values[k * n + i] * p[columns[k * n + i]];
        q[i] = row;
        own += row * p[i];
    }
    leave_sum(own, shared, sums + get_group_id(0));
}
kernel void advance(global double2* x, global double2* r, global const double2* p, global const double2* q, global const double* s, global double* sums, uint n, uint now) {
    local double shared[256];
    double own = 0;
    const double alpha = s[now] / s[2];
    EACH(i, n / 2) {
        const double2 moved = x[i] + alpha * p[i], rest = r[i] - alpha * q[i];
        x[i] = moved;
        r[i] = rest;
        own += dot(rest, rest);
    }
    leave_sum(own, shared, sums + get_group_id(0));
}
kernel void turn(global double2* p, global const double2* r, global const double* s, uint now) {
    p[get_global_id(0)] = r[get_global_id(0)] + s[1 - now] / s[now] * p[get_global_id(0)];
}
kernel void add_up(global const double* sums, global double* s, uint n, uint to) {
    local double shared[256];
    double own = 0;
    EACH(i, n) own += sums[i];
    leave_sum(own, shared, s + to);
})";

struct bare_solver {
    using vector = fusel::vector<double>;

    fusel::context ctx;
    cl_uint n, groups;
    fusel::vector<int> columns;
    vector values, x{ctx, n}, r = x, p = x, q = x, s{ctx, 3}, sums{ctx, groups};
    fusel::kernel multiply{ctx, cg_source, "multiply"}, advance{ctx, cg_source, "advance"},
        turn{ctx, cg_source, "turn"}, add_up{ctx, cg_source, "add_up"};

    explicit bare_solver(const csr& a)
        : n(a.rows()), groups(std::min(32 * ctx.device(0).getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(), n / 512)) {
        std::vector<int> places(std::size_t{5} * n);
        std::vector<double> factors(places.size());
        for (std::size_t i = 0; i < n; ++i) {
            for (int k = 0; k < 5; ++k) {
                const int entry = std::min(a.starts[i] + k, a.starts[i + 1] - 1);
                places[k * n + i] = a.columns[entry];
                factors[k * n + i] = entry == a.starts[i] + k ? a.values[entry] : 0;
            }
        }
        columns = fusel::vector(ctx, places);
        values = vector(ctx, factors);
    }

    void solve(int iterations) {
        fusel::tie(x, r, p) = std::tuple(0, 1, 1);
        s = n;
        for (cl_uint now = 0; iterations > 0; --iterations, now = 1 - now) {
            multiply(0, groups * 256, 256, columns, values, p, q, sums, n);
            add_up(0, 256, 256, sums, s, groups, 2U);
            advance(0, groups * 256, 256, x, r, p, q, s, sums, n, now);
            add_up(0, 256, 256, sums, s, groups, 1 - now);
            turn(0, n / 2, 256, p, r, s, now);
        }
    }
};

const registration bare_cg([] {
    if (!on_gpu()) return;
    for (const sparse_row& job : cg_rows())
        enter(job, "bare OpenCL", [job](std::size_t) {
            const auto s = std::make_shared<bare_solver>(job.matrix());
            return trial{[=] { s->solve(job.steps); }, [s] { s->ctx.finish(); },
                         [s](std::size_t i) -> double { return s->x[i]; }};
        });
});

} // namespace
