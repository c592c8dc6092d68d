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
    const std::span element(static_cast<const std::byte*>(value), data.element_bytes);
    for_each_part(data, 0, data.bytes(), [&](std::size_t d, std::size_t, std::size_t, std::size_t bytes) {
        data.ctx->parts[d]->fill_elements(data.handle(d), element, bytes);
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
