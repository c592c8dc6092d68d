// Conjugate gradients on the Poisson equation of 2048² points, on two cores of a CPU. Started plainly, it has a
// sub-device for each. Under `mpirun -n 2`, each rank has one of them, and builds only its own rows.
#include <fusel/fusel.hpp>
#include <fusel/interop/mpi.hpp>

#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <vector>

namespace {

constexpr int iterations = 50, runs = 7;

std::vector<cl::Device> two_cores() {
    cl::Device cpu = fusel::context(fusel::filter::cpu && fusel::filter::count(1)).device(0);
    const std::array<cl_device_partition_property, 3> one_each{CL_DEVICE_PARTITION_EQUALLY, 1, 0};
    std::vector<cl::Device> cores;
    if (cpu.createSubDevices(one_each.data(), &cores) != CL_SUCCESS || cores.size() < 2)
        throw std::runtime_error("the CPU has no two sub-devices");
    return {cores[0], cores[1]};
}

fusel::sparse_matrix<double> poisson(const fusel::context& ctx, int side) {
    const int n = side * side;
    const fusel::mpi::own_positions own = fusel::mpi::own_range(ctx, n);
    std::vector<int> starts{0}, columns;
    std::vector<double> values;
    for (auto row = static_cast<int>(own.first); row < static_cast<int>(own.last); ++row) {
        for (const int col : {row - side, row - 1, row, row + 1, row + side}) {
            if (col < 0 || col >= n || (col / side != row / side && col % side != row % side)) continue;
            columns.push_back(col);
            values.push_back(col == row ? 4 : -1);
        }
        starts.push_back(static_cast<int>(columns.size()));
    }
    return fusel::mpi::from_own_rows<double>(ctx, n, n, starts, columns, values);
}

void measure(const fusel::context& ctx, int side, const std::string& who) {
    const auto a = poisson(ctx, side);
    const fusel::vector<double> b(ctx, a.rows(), 1);
    fusel::vector<double> x(ctx, a.rows());
    const std::size_t in_use = ctx.stats().bytes_in_use, sent = ctx.stats().bytes_exchanged;
    std::vector<double> times;
    double residual = 0;
    for (int run = 0; run < runs; ++run) {
        x = 0;
        const auto start = std::chrono::steady_clock::now();
        residual = fusel::cg(a, b, x, {.tolerance = 0, .max_iterations = iterations}).residual;
        times.push_back(std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
    }
    std::ranges::sort(times);
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    std::cout << "| " << who << " | " << side << "² | " << times[runs / 2] / iterations << " | "
              << (ctx.stats().bytes_exchanged - sent) / runs / iterations << " | " << (in_use >> 20U) << " | "
              << (usage.ru_maxrss >> 10U) << " | " << residual << " |\n";
}

} // namespace

int main() try {
    int rank = 0, ranks = 0;
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const std::vector<cl::Device> cores = two_cores();
    const fusel::context ctx =
        ranks == 1 ? fusel::context(cores, fusel::equal_weights)
                   : fusel::mpi::make_context(MPI_COMM_WORLD, std::vector{cores.at(rank)}, fusel::equal_weights);
    if (ranks == 1)
        std::cout << "| Process | Grid | ms an iteration | Bytes sent in one | Device MiB | Peak resident MiB | "
                     "Residual |\n|---|---|---|---|---|---|---|\n";
    for (const int side : {1024, 2048}) measure(ctx, side, ranks == 1 ? "alone" : "rank " + std::to_string(rank));
    MPI_Finalize();
} catch (const std::exception& e) {
    std::cerr << e.what() << '\n';
    return 1;
}
