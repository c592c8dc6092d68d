// Sparse products and conjugate gradients.
#include "harness/device_data.hpp"
#include "harness/reference.hpp"
#include "rows/sparse_rows.hpp"

#include <cmath>
#include <map>
#include <tuple>
#include <utility>

namespace {

/// Each row has the neighbours in a cube of `rank` axes: those along the axes, or, if `full`, the diagonal ones too.
csr stencil_matrix(int extent, int rank, bool full) {
    csr a{{0}, {}, {}};
    const int depth = rank == 3 ? extent : 1, diagonal = full ? 26 : 4;
    const auto inside = [](int at, int end) { return at >= 0 && at < end; };
    a.columns.reserve(std::size_t{1} * extent * extent * depth * (diagonal + 1));
    a.values.reserve(a.columns.capacity());
    for (int i = 0; i < extent * extent * depth; ++i) {
        const int x = i % extent, y = i / extent % extent, z = i / extent / extent;
        for (int k = 0; k < 27; ++k) {
            const int dx = k % 3 - 1, dy = k / 3 % 3 - 1, dz = k / 9 - 1;
            if ((!full && dx * dy != 0) || !inside(x + dx, extent) || !inside(y + dy, extent) || !inside(z + dz, depth))
                continue;
            a.columns.push_back(i + dx + (dy + dz * extent) * extent);
            a.values.push_back(a.columns.back() == i ? diagonal : -1);
        }
        a.starts.push_back(static_cast<int>(a.columns.size()));
    }
    return a;
}

/// The row of rank `r` has entries in proportion to `r^-0.8`, ten on average. Ranks and columns are scattered.
csr power_law_matrix(int rows) {
    csr a{{0}, {}, {}};
    const double longest = 10.5 * rows / (5 * std::pow(rows, 0.2) - 4.44);
    for (long i = 0; i < rows; ++i) {
        const auto length = static_cast<long>(longest * std::pow(static_cast<double>(i * 7368787 % rows + 1), -0.8));
        for (long k = 0; k < length; ++k) {
            const long first = k * rows / length, room = (k + 1) * rows / length - first;
            a.columns.push_back(
                static_cast<int>(first + (room * input_bits(static_cast<unsigned>(a.columns.size()), 5) >> 24U)));
            a.values.push_back(input(a.values.size(), 6));
        }
        a.starts.push_back(static_cast<int>(a.columns.size()));
    }
    return a;
}

std::vector<double> host_cg(const csr& a, int iterations) {
    const std::size_t n = a.rows();
    std::vector<double> x(n), r(n, 1), p(n, 1), q(n);
    for (auto rr = static_cast<double>(n); iterations > 0; --iterations) {
        const double alpha = rr / parallel_sum_of(n, [&](std::size_t i) {
                                 q[i] = 0;
                                 for (int k = a.starts[i]; k < a.starts[i + 1]; ++k)
                                     q[i] += a.values[k] * p[a.columns[k]];
                                 return p[i] * q[i];
                             });
        const double next = parallel_sum_of(n, [&](std::size_t i) {
            x[i] += alpha * p[i];
            r[i] -= alpha * q[i];
            return r[i] * r[i];
        });
        parallel_sum_of(n, [&](std::size_t i) { return p[i] = r[i] + next / rr * p[i]; });
        rr = next;
    }
    return x;
}

/// Makes a row's matrix when it is first asked for. The matrices are large, so only the latest is kept.
matrix_source on_demand(const std::string& name, const std::function<csr()>& make) {
    return [=]() -> const csr& {
        static std::string latest_name;
        static csr latest;
        if (std::exchange(latest_name, name) != name) latest = make();
        return latest;
    };
}

struct sparse_system {
    fusel::context ctx;
    fusel::sparse_matrix<double> a;
    fusel::vector<double> in, out;

    explicit sparse_system(const csr& host)
        : a(ctx, host.rows(), host.rows(), host.starts, host.columns, host.values), in(device_input(ctx, a.rows(), 0)),
          out(ctx, a.rows()) {}
};

template <class Run> trial_maker on_system(const matrix_source& matrix, Run run) {
    return [=](std::size_t) {
        const auto s = std::make_shared<sparse_system>(matrix());
        return trial{[=] { run(*s); }, [s] { s->ctx.finish(); }, [s](std::size_t i) -> double { return s->out[i]; }};
    };
}

sparse_row sparse_product_row(const std::string& name, const std::function<csr()>& make) {
    const matrix_source matrix = on_demand(name, make);
    const auto expected = [=](std::size_t i) {
        const csr& a = matrix();
        double sum = 0;
        for (int k = a.starts[i]; k < a.starts[i + 1]; ++k) sum += a.values[k] * input(a.columns[k], 0);
        return sum;
    };
    return {{.name = name,
             .results = 250'000,
             .expected = expected,
             .tolerance = 1e-11,
             .batch = 10,
             .by_fusel = on_system(matrix, [](sparse_system& s) { s.out = s.a * s.in; })},
            matrix};
}

sparse_row cg_row(int extent, int iterations) {
    const std::string name = "cg iteration at " + std::to_string(extent) + "²/double";
    const matrix_source matrix = on_demand(name, [=] { return stencil_matrix(extent, 2, false); });
    const auto expected = [=](std::size_t i) {
        static std::map<int, std::vector<double>> solutions;
        std::vector<double>& x = solutions[extent];
        if (x.empty()) x = host_cg(matrix(), iterations);
        return x[i];
    };
    const auto run = [=](sparse_system& s) {
        s.in = 1;
        s.out = 0;
        std::ignore =
            fusel::cg(s.a, s.in, s.out, {.tolerance = 0, .max_iterations = static_cast<std::size_t>(iterations)});
    };
    return {{.name = name,
             .n = static_cast<std::size_t>(extent) * extent,
             .expected = expected,
             .tolerance = 1e-6,
             .batch = 1,
             .steps = iterations,
             .by_fusel = on_system(matrix, run)},
            matrix};
}

const registration sparse_matrices([] {
    for (const sparse_row& each : sparse_product_rows()) add_row(each);
    for (const sparse_row& each : cg_rows()) add_row(each);
});

} // namespace

std::vector<sparse_row> sparse_product_rows() {
    return {
        sparse_product_row("5-point product/double", [] { return stencil_matrix(on_gpu() ? 4096 : 1024, 2, false); }),
        sparse_product_row("27-point product/double", [] { return stencil_matrix(on_gpu() ? 200 : 64, 3, true); }),
        sparse_product_row("power-law product/double",
                           [] { return power_law_matrix(on_gpu() ? 10'000'000 : 500'000); })};
}

std::vector<sparse_row> cg_rows() {
    if (!on_gpu()) return {cg_row(1024, 50)};
    return {cg_row(256, 350), cg_row(4096, 100)};
}
