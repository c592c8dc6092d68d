#pragma once

#include <fusel/codegen/tiling.hpp>
#include <fusel/interop/mpi_transport.hpp>
#include <fusel/runtime/context.hpp>
#include <fusel/runtime/context_state.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace fusel {
namespace detail {

/// A rank's devices, and how many ranks use each of them.
struct device_share {
    device_list devices;
    std::size_t sharers = 1;
    std::vector<cl::CommandQueue> queues{}; ///< in place of the devices
};

/// This rank's place among those of its node, and their number.
inline std::pair<std::size_t, std::size_t> place_on_node(MPI_Comm communicator) {
    MPI_Comm node = MPI_COMM_NULL;
    int place = 0, ranks = 0;
    MPI_Comm_split_type(communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &place);
    MPI_Comm_size(node, &ranks);
    MPI_Comm_free(&node);
    return {place, ranks};
}

/// The devices of the rank at `place` among the `ranks` of a node. If there are fewer devices than ranks, neighbouring
/// ranks share one.
inline device_share divide_devices(const device_list& devices, std::size_t place, std::size_t ranks) {
    const std::size_t n = devices.size(), first = place * n / ranks;
    if (n < ranks) {
        const auto first_rank_on = [&](std::size_t device) { return divide_up(device * ranks, n); };
        return {.devices = {devices[first]}, .sharers = first_rank_on(first + 1) - first_rank_on(first)};
    }
    const std::size_t end = (place + 1) * n / ranks;
    return {{devices.begin() + static_cast<std::ptrdiff_t>(first), devices.begin() + static_cast<std::ptrdiff_t>(end)}};
}

/// The context of the devices that `pick(place on the node, ranks there)` gives each rank, in the order of the ranks.
template <class Pick> context span_ranks(MPI_Comm communicator, const weighting& weights, Pick pick) {
    auto network = std::make_unique<mpi_transport>(communicator);
    const auto [place, neighbours] = place_on_node(network->communicator());
    std::shared_ptr<context_state> state;
    std::exception_ptr failure;
    std::size_t sharers = 1;
    try {
        const device_share share = pick(place, neighbours);
        state = share.queues.empty() ? make_state(make_queues(share.devices)) : make_state(share.queues);
        sharers = share.sharers;
    } catch (...) {
        failure = std::current_exception();
    }
    network->agree(failure, 0);

    std::vector<std::int64_t> counts(static_cast<std::size_t>(network->ranks));
    counts[static_cast<std::size_t>(network->rank)] = std::ssize(state->parts);
    network->add_up(counts);
    std::vector<std::shared_ptr<part>> own = std::exchange(state->parts, {});
    for (int r = 0; r < network->ranks; ++r) {
        for (std::size_t k = 0; std::cmp_less(k, counts[static_cast<std::size_t>(r)]); ++k) {
            const bool mine = r == network->rank;
            part_description about =
                mine ? part_description{own[k]->kernels->traits, own[k]->about.model, sharers, r} : part_description{};
            network->broadcast(r, std::as_writable_bytes(std::span(&about, 1)));
            state->parts.push_back(mine ? std::move(own[k]) : make_remote_part(*state, about.traits));
            state->parts.back()->about = about;
            state->parts.back()->kernels->is_mirrored = true;
        }
    }
    int level = MPI_THREAD_SINGLE;
    MPI_Query_thread(&level);
    state->queues.clear();
    for (const auto& p : state->parts) {
        state->queues.push_back(p->queue);
        p->may_start_threads = level > MPI_THREAD_SINGLE;
    }
    state->network = std::move(network);
    return {state, weights};
}

} // namespace detail

namespace mpi {

/// A context whose parts lie on all ranks of a communicator, which it duplicates. The ranks of a node divide the
/// devices of its default context. Every rank calls it, and an error on any is thrown on all.
/// Throws `invalid_argument` for an intercommunicator. Threads may use the context in turn if MPI provides
/// `MPI_THREAD_SERIALIZED`; below that level, any but the main thread gets `invalid_argument` when it would call MPI.
[[nodiscard]] inline context make_context(MPI_Comm communicator, const weighting& weights = {}) {
    return detail::span_ranks(communicator, weights, [](std::size_t place, std::size_t ranks) {
        return detail::divide_devices(detail::default_devices(), place, ranks);
    });
}

/// `make_context` with the devices that pass a filter.
[[nodiscard]] inline context make_context(MPI_Comm communicator, const filter::selector& wanted,
                                          const weighting& weights = {}) {
    return detail::span_ranks(communicator, weights, [&](std::size_t place, std::size_t ranks) {
        return detail::divide_devices(detail::select_devices(wanted), place, ranks);
    });
}

/// `make_context` where each rank names its own devices, of which it has at least one.
[[nodiscard]] inline context make_context(MPI_Comm communicator, const std::vector<cl::Device>& own,
                                          const weighting& weights = {}) {
    return detail::span_ranks(communicator, weights,
                              [&](std::size_t, std::size_t) { return detail::device_share{own}; });
}

/// `make_context` where each rank gives its own in-order queues.
[[nodiscard]] inline context make_context(MPI_Comm communicator, const std::vector<cl::CommandQueue>& own,
                                          const weighting& weights = {}) {
    return detail::span_ranks(communicator, weights,
                              [&](std::size_t, std::size_t) { return detail::device_share{{}, 1, own}; });
}

} // namespace mpi
} // namespace fusel
