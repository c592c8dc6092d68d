// Conjugate gradients on the Poisson equation, on two cores of a CPU, under `mpirun -n 2`. Each rank has one core as a
// sub-device, and builds only its own rows. Their runs alternate with those of rank 0 alone on both sub-devices, so
// that a drift in the machine's speed meets both alike.
#include <fusel/fusel.hpp>
#include <fusel/interop/mpi.hpp>

#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <optional>
#include <thread>
#include <vector>

namespace {

constexpr int iterations = 25, runs = 21;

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

double median(std::vector<double> values) {
    std::ranges::sort(values);
    return values[values.size() / 2];
}

/// One context's problem, and its figures.
class solver {
public:
    std::vector<double> times;

    solver(const fusel::context& ctx, int side) : a_(poisson(ctx, side)), b_(ctx, a_.rows(), 1), x_(ctx, a_.rows()) {
        run(); // builds the kernels
        times.clear();
        rusage usage{};
        getrusage(RUSAGE_SELF, &usage);
        peak_kibibytes_ = usage.ru_maxrss;
    }

    void run() {
        x_ = 0;
        x_.context().finish();
        const std::size_t sent = x_.context().stats().bytes_exchanged;
        const auto start = std::chrono::steady_clock::now();
        residual_ = fusel::cg(a_, b_, x_, {.tolerance = 0, .max_iterations = iterations}).residual;
        times.push_back(std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
        sent_ = x_.context().stats().bytes_exchanged - sent;
    }

    void print(const char* who, int side) const {
        std::cout << "| " << who << " | " << side << "² | " << median(times) / iterations << " | " << sent_ / iterations
                  << " | " << (x_.context().stats().bytes_in_use >> 20U) << " | " << (peak_kibibytes_ >> 10U) << " | "
                  << residual_ << " |\n";
    }

private:
    fusel::sparse_matrix<double> a_;
    fusel::vector<double> b_, x_;
    std::size_t sent_ = 0, peak_kibibytes_ = 0;
    double residual_ = 0;
};

/// `MPI_Barrier` would keep a core busy.
void meet_asleep() {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0;)
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    MPI_Barrier(MPI_COMM_WORLD);
}

void measure(int rank, int side) {
    static const std::vector<cl::Device> cores = two_cores();
    solver shared(fusel::mpi::make_context(MPI_COMM_WORLD, std::vector{cores.at(rank)}, fusel::equal_weights), side);
    std::optional<solver> alone;
    if (rank == 0) alone.emplace(fusel::context(cores, fusel::equal_weights), side);
    std::vector<double> ratios;
    for (int run = 0; run < runs; ++run) {
        meet_asleep();
        shared.run();
        if (!alone) continue;
        alone->run();
        ratios.push_back(shared.times.back() / alone->times.back());
    }
    meet_asleep();
    if (!alone) return;
    std::cout
        << "| Process | Grid | ms an iteration | Bytes sent in one | Device MiB | Peak resident MiB | Residual |\n"
           "|---|---|---|---|---|---|---|\n";
    shared.print("rank 0 of two", side);
    alone->print("alone", side);
    std::cout << "\nThe ranks take " << median(ratios) << " times as long: the median of " << runs << " pairs, from "
              << std::ranges::min(ratios) << " to " << std::ranges::max(ratios) << ".\n\n";
}

} // namespace

int main(int argc, char** argv) try {
    int rank = 0;
    int level = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    measure(rank, argc > 1 ? std::stoi(argv[1]) : 2048);
    MPI_Finalize();
} catch (const std::exception& e) {
    std::cerr << e.what() << '\n';
    return 1;
}
