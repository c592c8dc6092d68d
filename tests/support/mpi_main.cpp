// Runs the suites with contexts that span all ranks: one device a rank, and then two, of which the second part is
// empty.
#include "fixture.hpp"
#include "runner.hpp"
#include "scratch_file.hpp"

#include <fusel/interop/mpi.hpp>

#include <iostream>

int main(int argc, char** argv) try {
    int level = 0;
    const bool is_funneled = fusel::detail::switched_on("FUSEL_TEST_FUNNELED");
    MPI_Init_thread(&argc, &argv, is_funneled ? MPI_THREAD_FUNNELED : MPI_THREAD_SERIALIZED, &level);
    int ranks = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Bcast(&shared_folder(), 1, MPI_UNSIGNED, 0, MPI_COMM_WORLD);
    std::vector<double> weights(2 * static_cast<std::size_t>(ranks), 1);
    weights[1] = 0;
    weights.back() += ranks - 1; // so that scalars are not on rank 0
    const auto queues = fusel::detail::make_queues(devices(2));
    shared_contexts = {fusel::mpi::make_context(MPI_COMM_WORLD, std::vector{queues[0]}, fusel::equal_weights),
                       fusel::mpi::make_context(MPI_COMM_WORLD, queues, weights)};
    share_programs(shared_contexts[1], shared_contexts[0]);
    size_limit = 400000; // each rank computes the host's result, and they share the cores
    const fusel::vector<int> survivor(shared_contexts[0], 100);
    const int status = run_tests(argc, argv);
    MPI_Finalize();
    try {
        return fusel::vector<int>(survivor).empty() ? 1 : 2;
    } catch (const fusel::invalid_argument&) {
        return status;
    }
} catch (const std::exception& e) {
    std::cerr << e.what() << '\n';
    return 1;
}
