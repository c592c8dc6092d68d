#pragma once

#include <fusel/base/stable_list.hpp>
#include <fusel/runtime/context_state.hpp>
#include <fusel/runtime/direction.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <mutex>
#include <thread>
#include <utility>

namespace fusel::detail {

/// A range of one buffer and the host memory that it moves to or from.
struct move_order {
    direction way;
    cl_mem buffer;
    std::size_t offset;
    std::byte* host;
    std::size_t bytes;

    /// Blocks unless given an event to set.
    cl_int enqueue(cl_command_queue queue, cl_event* done = nullptr, cl_event after = nullptr) const {
        const cl_bool blocking = done == nullptr ? CL_TRUE : CL_FALSE;
        const cl_uint waits = after != nullptr ? 1 : 0;
        const cl_event* list = after != nullptr ? &after : nullptr;
        return way == direction::up
                   ? clEnqueueWriteBuffer(queue, buffer, blocking, offset, bytes, host, waits, list, done)
                   : clEnqueueReadBuffer(queue, buffer, blocking, offset, bytes, host, waits, list, done);
    }
};

/// A driver copies ordinary memory to its own pinned pages with one thread. Several are much faster.
namespace staging {
inline constexpr std::size_t piece_bytes = std::size_t{4} << 20U;
inline constexpr std::size_t most_threads = 8;
inline constexpr std::size_t least_bytes = 4 * piece_bytes;
} // namespace staging

/// Moves every `stride`th piece from `first` on, through two pinned pieces: one is copied while the other travels.
FUSEL_DETAIL_NOINLINE inline cl_int move_pieces(cl_command_queue queue, const move_order& order, std::byte* pinned,
                                                std::size_t first, std::size_t stride) {
    struct slot {
        cl_event done = nullptr;
        std::size_t at = 0, bytes = 0;
    };
    std::array<slot, 2> slots;
    cl_int status = CL_SUCCESS;
    for (std::size_t turn = 0, at = first * staging::piece_bytes;; ++turn, at += stride * staging::piece_bytes) {
        slot& s = slots.at(turn % 2);
        std::byte* stage = pinned + turn % 2 * staging::piece_bytes;
        if (s.done != nullptr) {
            status = std::min(status, clWaitForEvents(1, &s.done));
            clReleaseEvent(std::exchange(s.done, nullptr));
            if (order.way == direction::down && status == CL_SUCCESS) std::memcpy(order.host + s.at, stage, s.bytes);
        }
        if (at >= order.bytes || status != CL_SUCCESS) {
            if (slots[0].done == nullptr && slots[1].done == nullptr) return status;
            continue;
        }
        s = {nullptr, at, std::min(staging::piece_bytes, order.bytes - at)};
        if (order.way == direction::up) std::memcpy(stage, order.host + at, s.bytes);
        status = move_order{order.way, order.buffer, order.offset + at, stage, s.bytes}.enqueue(queue, &s.done);
        clFlush(queue);
    }
}

FUSEL_DETAIL_COLD inline void move_staged(part& where, const move_order& order) {
    const std::lock_guard lock(where.staging_mutex);
    const std::size_t most = std::clamp<std::size_t>(std::thread::hardware_concurrency(), 1, staging::most_threads);
    if (where.staging == nullptr) where.staging = where.pinned.allocate(2 * most * staging::piece_bytes);
    const std::size_t threads = where.may_start_threads ? std::min(most, order.bytes / (2 * staging::piece_bytes)) : 1;
    small_vector<cl_int> statuses(threads);
    const auto work = [&](std::size_t t) {
        statuses[t] = move_pieces(where.queue(), order, where.staging + 2 * t * staging::piece_bytes, t, threads);
    };
    {
        struct joined : std::thread {
            using std::thread::thread;
            ~joined() { join(); }
        };
        stable_list<joined> helpers;
        for (std::size_t t = 1; t < threads; ++t) helpers.emplace_back(work, t);
        work(0);
    }
    for (const cl_int status : statuses) where.check(status, "a staged transfer");
}

/// Carries out an order and waits for it.
FUSEL_DETAIL_NOINLINE inline void move_now(part& where, const move_order& order) {
    process::refuse_after_fork();
    const host_span moving(order.way == direction::up ? host_activity::upload : host_activity::download, order.bytes);
    if (order.bytes >= staging::least_bytes && where.kernels->traits.gpu_schedule && !where.pinned.holds(order.host))
        move_staged(where, order);
    else if (where.uses_mailbox && order.way == direction::down && mailbox::takes(order.offset, order.bytes))
        where.check(where.small_results.download(order.buffer, order.offset, {order.host, order.bytes}), "a transfer");
    else
        where.check(order.enqueue(where.queue()), "a transfer");
}

inline void count_transfer(context_state& ctx, direction way, std::size_t bytes) {
    (way == direction::up ? ctx.counts.bytes_uploaded : ctx.counts.bytes_downloaded) += bytes;
}

} // namespace fusel::detail
