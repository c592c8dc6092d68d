#pragma once

#include <fusel/runtime/storage.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstring>
#include <thread>
#include <vector>

namespace fusel::detail {

enum class direction : std::uint8_t { up, down };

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
inline cl_int move_pieces(cl_command_queue queue, const move_order& order, std::byte* pinned, std::size_t first,
                          std::size_t stride) {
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
    const std::size_t threads = std::min(most, order.bytes / (2 * staging::piece_bytes));
    std::vector<cl_int> statuses(threads);
    const auto work = [&](std::size_t t) {
        statuses[t] = move_pieces(where.queue(), order, where.staging + 2 * t * staging::piece_bytes, t, threads);
    };
    {
        struct joined : std::thread {
            using std::thread::thread;
            ~joined() { join(); }
        };
        std::list<joined> helpers;
        for (std::size_t t = 1; t < threads; ++t) helpers.emplace_back(work, t);
        work(0);
    }
    for (const cl_int status : statuses) check(status, "a staged transfer");
}

/// Carries out an order and waits for it.
inline void move_now(part& where, const move_order& order) {
    if (order.bytes >= staging::least_bytes && where.kernels->traits.gpu_schedule && !where.pinned.holds(order.host))
        move_staged(where, order);
    else
        check(order.enqueue(where.queue()), "a transfer");
}

inline void count_transfer(context_state& ctx, direction way, std::size_t bytes) {
    (way == direction::up ? ctx.counts.bytes_uploaded : ctx.counts.bytes_downloaded) += bytes;
}

/// Moves those bytes of `data` from `first` on that this process has to or from the host, and waits.
inline void transfer_own(direction way, const storage& data, std::size_t first, void* host, std::size_t bytes) {
    for_each_part(data, first, bytes, [&](std::size_t d, std::size_t offset, std::size_t done, std::size_t size) {
        if (!data.ctx->is_here(d)) return;
        move_now(*data.ctx->parts[d], {way, data.handle(d), offset, static_cast<std::byte*>(host) + done, size});
        count_transfer(*data.ctx, way, size);
    });
}

/// The same with all of those bytes, which every process has or gets.
inline void transfer(direction way, const storage& data, std::size_t first, void* host, std::size_t bytes) {
    if (bytes == 0) return;
    transfer_own(way, data, first, host, bytes);
    if (way == direction::down && data.ctx->network)
        for_each_part(data, first, bytes, [&](std::size_t d, std::size_t, std::size_t done, std::size_t size) {
            data.ctx->network->broadcast(data.ctx->parts[d]->about.rank, {static_cast<std::byte*>(host) + done, size});
        });
    data.ctx->after_wait();
}

inline void download(const storage& data, std::size_t first, void* host, std::size_t bytes) {
    transfer(direction::down, data, first, host, bytes);
}

inline void upload(const storage& data, std::size_t first, const void* host, std::size_t bytes) {
    transfer(direction::up, data, first, const_cast<void*>(host), bytes); // it is only read
}

/// Sets every element to the one at `value`. It builds no kernel, and does not wait.
inline void fill_elements(const storage& data, const void* value) {
    // NVIDIA's driver counts a fill's patterns from the start of the buffer, in 32 signed bits.
    constexpr std::size_t largest_pattern = 128, largest_fill = std::size_t{1} << 30U;
    const std::size_t element = data.element_bytes, pattern = std::min(element & (~element + 1), largest_pattern);
    for_each_part(data, 0, data.bytes(), [&](std::size_t d, std::size_t, std::size_t, std::size_t bytes) {
        const part& where = *data.ctx->parts[d];
        cl_mem buffer = data.handle(d);
        // The driver fills the front, or one element piece by piece if that is no pattern. Copies then double it.
        std::size_t filled = pattern == element ? std::min(bytes, largest_fill) : element;
        for (std::size_t at = 0; at < element; at += pattern)
            where.fill(buffer, static_cast<const std::byte*>(value) + at, pattern, at,
                       pattern == element ? filled : pattern);
        for (; filled < bytes; filled *= 2) where.copy(buffer, 0, buffer, filled, std::min(filled, bytes - filled));
    });
}

} // namespace fusel::detail
