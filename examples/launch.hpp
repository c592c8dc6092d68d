#pragma once

// Gives an example its context: the default one, or, built WITH_MPI, one that spans the ranks, of which the first
// prints.

#ifdef WITH_MPI
#include <fusel/interop/mpi.hpp>

#include <iostream>

struct launch {
    launch() {
        int rank = 0, level = 0;
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        if (rank > 0) std::cout.setstate(std::ios::failbit);
    }
    launch(const launch&) = delete;
    launch& operator=(const launch&) = delete;
    ~launch() { MPI_Finalize(); }

    /// Measured weights would keep problems as small as these on one rank.
    static fusel::context context() { return fusel::mpi::make_context(MPI_COMM_WORLD, fusel::equal_weights); }
};
#else
#include <fusel/runtime/context.hpp>

struct launch {
    static fusel::context context() { return {}; }
};
#endif
