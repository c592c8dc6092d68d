#pragma once

#include <fusel/runtime/block.hpp>
#include <fusel/runtime/exchange.hpp>
#include <fusel/runtime/transfer.hpp>

#include <algorithm>
#include <cstddef>
#include <vector>

namespace fusel::detail {

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API void transfer_own(direction way, const storage& data, std::size_t first,
                                                         void* host, std::size_t bytes) {
    const data_use use = use_by_transfer(way, bytes == data.bytes());
    for_each_part(data, first, bytes, [&](std::size_t d, std::size_t offset, std::size_t done, std::size_t size) {
        data.blocks[d]->make_current(use); // all processes must know of it
        if (!data.ctx->is_here(d)) return;
        move_now(*data.ctx->parts[d],
                 {way, data.current_handle(d), offset, static_cast<std::byte*>(host) + done, size});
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

} // namespace fusel::detail
