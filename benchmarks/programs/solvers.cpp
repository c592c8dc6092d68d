// From entries to solution: the Poisson problem in double, with a right side of ones, to 1e-8.
#include <fusel/fusel.hpp>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <iomanip>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

namespace {

using sparse = fusel::sparse_matrix<double>;

template <class Run> double milliseconds(Run run) {
    const auto start = std::chrono::steady_clock::now();
    run();
    fusel::context().finish();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

/// Prints the median of three runs, after one that builds the kernels.
template <class Run> void report(const std::string& work, Run run) {
    milliseconds(run);
    std::array times{milliseconds(run), milliseconds(run), milliseconds(run)};
    std::ranges::sort(times);
    std::cout << "| " << work << " | " << times[1] << " ms |\n" << std::flush;
}

struct poisson {
    std::vector<int> starts{0}, columns;
    std::vector<double> values;

    poisson(int side, int rank) {
        const int n = side * side * (rank == 3 ? side : 1);
        for (int row = 0; row < n; ++row) {
            for (const int step : {-side * side, -side, -1, 0, 1, side, side * side}) {
                const int along = step == 0 ? 0 : row / std::abs(step) % side + (step < 0 ? -1 : 1);
                if (std::abs(step) == n || along < 0 || along == side) continue;
                columns.push_back(row + step);
                values.push_back(step == 0 ? 2 * rank : -1);
            }
            starts.push_back(static_cast<int>(columns.size()));
        }
    }

    [[nodiscard]] sparse on_device() const {
        return {fusel::context(), starts.size() - 1, starts.size() - 1, starts, columns, values};
    }
};

std::size_t solve(const sparse& a, const auto& m) {
    fusel::vector<double> x;
    const fusel::solver_result result = fusel::cg(a, fusel::vector<double>(a.rows(), 1), x, {}, m);
    if (!result.converged) throw std::runtime_error("a solve did not converge");
    return result.iterations;
}

void report_multigrid(int side, int rank) {
    const std::string grid = std::to_string(side) + (rank == 2 ? "²" : "³");
    const std::size_t before = fusel::context().stats().bytes_in_use;
    const sparse a = poisson(side, rank).on_device();
    const std::size_t own = fusel::context().stats().bytes_in_use - before;
    const fusel::amg m(a);
    std::cout << "| " << grid << ": iterations; levels; their memory over the matrix's | " << solve(a, m) << "; "
              << m.levels() << "; "
              << static_cast<double>(fusel::context().stats().bytes_in_use - before - own) / static_cast<double>(own)
              << " |\n";
    report(grid + ": `amg` and the solve", [&] { solve(a, fusel::amg(a)); });
    report(grid + ": the solve alone", [&] { solve(a, m); });
}

} // namespace

int main() try {
    fusel::context::set_default(fusel::context(std::vector{fusel::context().device(0)}));
    const bool on_gpu = fusel::context().device(0).getInfo<CL_DEVICE_TYPE>() == CL_DEVICE_TYPE_GPU;
    const int side = on_gpu ? 2048 : 512;
    const poisson host(side, 2);
    std::cout << "| Work | Figure |\n|---|---|\n" << std::fixed << std::setprecision(2);
    const double first = milliseconds([&] {
        const sparse a = host.on_device();
        solve(a, fusel::amg(a));
    });
    std::cout << "| The first solve, which builds " << fusel::context().stats().kernels_built << " kernels | " << first
              << " ms |\n";

    const sparse a = host.on_device();
    const fusel::matrix<double> x(a.rows(), 8, 1);
    fusel::matrix<double> y = x;
    report("The matrix, from host CSR", [&] { return host.on_device(); });
    report("Transposing it", [&] { return transpose(a); });
    report("Times itself", [&] { return a * a; });
    report("Times 8 columns", [&] { y = prod(a, x); });
    report("`ilu0`", [&] { return fusel::ilu0(a); });
    for (const int each : {256, side, 2 * side}) report_multigrid(each, 2);
    report_multigrid(on_gpu ? 200 : 64, 3);

    const auto file = std::filesystem::temp_directory_path() / "fusel-benchmark.mtx";
    const auto k = fusel::iota(a.context(), on_gpu ? 10'000'000 : 1'000'000);
    fusel::save_matrix_market(file, sparse::from_triplets(a.context(), k.size(), k.size(), k, k * 7919 % k.size(),
                                                          fusel::random_normal<double>(1, k)));
    report("Loading " + std::to_string(k.size()) + " entries",
           [&] { return fusel::load_matrix_market<double>(a.context(), file); });
    std::filesystem::remove(file);
} catch (const std::exception& e) {
    std::cerr << e.what() << '\n';
    return 1;
}
