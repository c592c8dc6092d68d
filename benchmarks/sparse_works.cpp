#include "formulas.hpp"
#include "harness.hpp"
#include "sparse_data.hpp"

#include <algorithm>
#include <memory>
#include <numeric>
#include <utility>

namespace {

/// Each row has the neighbours in a cube of `rank` axes: those along the axes, or, if `full`, the diagonal ones too.
csr stencil(int side, int rank, bool full) {
    csr a{{0}, {}, {}};
    const int depth = rank == 3 ? side : 1, diagonal = full ? 26 : 4;
    const auto inside = [](int at, int extent) { return at >= 0 && at < extent; };
    a.columns.reserve(std::size_t{1} * side * side * depth * (diagonal + 1));
    a.values.reserve(a.columns.capacity());
    for (int row = 0; row < side * side * depth; ++row) {
        const int x = row % side, y = row / side % side, z = row / side / side;
        for (int k = 0; k < 27; ++k) {
            const int dx = k % 3 - 1, dy = k / 3 % 3 - 1, dz = k / 9 - 1;
            if ((!full && dx * dy != 0) || !inside(x + dx, side) || !inside(y + dy, side) || !inside(z + dz, depth))
                continue;
            a.columns.push_back(row + dx + (dy + dz * side) * side);
            a.values.push_back(a.columns.back() == row ? diagonal : -1);
        }
        a.starts.push_back(static_cast<int>(a.columns.size()));
    }
    return a;
}

/// The row of rank `r` has entries in proportion to `r^-0.8`, ten on average. Ranks and columns are scattered.
csr power_law(int rows) {
    csr a{{0}, {}, {}};
    const double longest = 10.5 * rows / (5 * std::pow(rows, 0.2) - 4.44);
    for (long row = 0; row < rows; ++row) {
        const auto length = static_cast<long>(longest * std::pow(static_cast<double>(row * 7368787 % rows + 1), -0.8));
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
    const int n = a.rows();
    std::vector<double> x(n), r(n, 1), p(n, 1), q(n);
    const auto total = [&](auto term) {
        double sum = 0;
#ifdef _OPENMP
#pragma omp parallel for reduction(+ : sum)
#endif
        for (int i = 0; i < n; ++i) sum += term(i);
        return sum;
    };
    for (double rr = n; iterations > 0; --iterations) {
        const double alpha = rr / total([&](int i) {
                                 q[i] = 0;
                                 for (int k = a.starts[i]; k < a.starts[i + 1]; ++k)
                                     q[i] += a.values[k] * p[a.columns[k]];
                                 return p[i] * q[i];
                             });
        const double next = total([&](int i) {
            x[i] += alpha * p[i];
            r[i] -= alpha * q[i];
            return r[i] * r[i];
        });
        total([&](int i) { return p[i] = r[i] + next / rr * p[i]; });
        rr = next;
    }
    return x;
}

} // namespace

std::vector<cg_size> cg_sizes() {
    if (!on_gpu()) return {{"cg iteration at 1024²/double", 1024, 50}};
    return {{"cg iteration at 256²/double", 256, 350}, {"cg iteration at 4096²/double", 4096, 100}};
}

const csr& matrix_of(const std::string& work) {
    static std::string latest;
    static csr a;
    if (std::exchange(latest, work) == work) return a;
    for (const cg_size& size : cg_sizes())
        if (work == size.work) return a = stencil(size.side, 2, false);
    if (work.starts_with("5-point")) return a = stencil(on_gpu() ? 4096 : 1024, 2, false);
    if (work.starts_with("27-point")) return a = stencil(on_gpu() ? 200 : 64, 3, true);
    return a = power_law(on_gpu() ? 10'000'000 : 500'000);
}

std::map<std::string, work> sparse_works() {
    std::map<std::string, work> works;
    for (const std::string name : product_works()) {
        const auto row = [name](std::size_t i) {
            const csr& a = matrix_of(name);
            double sum = 0;
            for (int k = a.starts[i]; k < a.starts[i + 1]; ++k) sum += a.values[k] * input(a.columns[k], 0);
            return sum;
        };
        works[name] = {.n = 0, .bytes = 0, .results = 250'000, .expected = row, .tolerance = 1e-11, .batch = 10};
    }
    for (const cg_size& size : cg_sizes()) {
        static std::map<int, std::vector<double>> solutions;
        const auto element = [size](std::size_t i) {
            std::vector<double>& x = solutions[size.side];
            if (x.empty()) x = host_cg(matrix_of(size.work), size.iterations);
            return x[i];
        };
        const auto n = static_cast<std::size_t>(size.side) * size.side;
        works[size.work] = {.n = n,
                            .bytes = 0,
                            .results = n,
                            .expected = element,
                            .tolerance = 1e-6,
                            .batch = 1,
                            .steps = size.iterations};
    }
    return works;
}
