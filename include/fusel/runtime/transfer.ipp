#pragma once

#include <fusel/runtime/exchange.hpp>
#include <fusel/runtime/transfer.hpp>

#include <algorithm>
#include <cstddef>
#include <vector>

namespace fusel::detail {

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API void transfer_own(direction way, const storage& data, std::size_t first,
                                                         void* host, std::size_t bytes) {
    for_each_part(data, first, bytes, [&](std::size_t d, std::size_t offset, std::size_t done, std::size_t size) {
        if (!data.ctx->is_here(d)) return;
        move_now(*data.ctx->parts[d], {way, data.handle(d), offset, static_cast<std::byte*>(host) + done, size});
        count_transfer(*data.ctx, way, size);
    });
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API void transfer(direction way, const storage& data, std::size_t first, void* host,
                                                     std::size_t bytes) {
    if (bytes == 0) return;
    data.ctx->attempt([&] { transfer_own(way, data, first, host, bytes); });
    if (way == direction::down) data.ctx->raise_deferred();
    if (way == direction::down && data.ctx->network)
        for_each_part(data, first, bytes, [&](std::size_t d, std::size_t, std::size_t done, std::size_t size) {
            data.ctx->network->broadcast(data.ctx->parts[d]->about.rank, {static_cast<std::byte*>(host) + done, size});
        });
    data.ctx->after_wait();
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API void fill_elements(const storage& data, const void* value) {
    process::refuse_after_fork();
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
    data.order_queues();
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API void copy_bytes(const storage& from, const storage& to,
                                                       const std::vector<byte_move>& moves) {
    process::refuse_after_fork();
    exchange traffic(*to.ctx);
    for (const byte_move& m : moves)
        for_each_part(to, m.to, m.bytes, [&](std::size_t d, std::size_t offset, std::size_t done, std::size_t size) {
            for_each_part(from, m.from + done, size,
                          [&](std::size_t source, std::size_t first, std::size_t before, std::size_t bytes) {
                              traffic.send({source, from.handle(source), first}, {d, to.handle(d), offset + before},
                                           {bytes});
                          });
        });
    traffic.complete();
    to.stamp_written(to.ctx->faults.stamp());
    from.order_queues();
    to.order_queues();
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API void copy_bytes(const storage& from, const storage& to, std::size_t bytes) {
    if (bytes > 0) copy_bytes(from, to, {{0, 0, bytes}});
}

} // namespace fusel::detail
