#pragma once

#include <fusel/runtime/block.hpp>
#include <fusel/runtime/exchange.hpp>
#include <fusel/runtime/transfer.hpp>

#include <algorithm>
#include <cstddef>
#include <span>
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

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API void download_element(const storage& data, std::size_t i, void* host) {
    context_state& ctx = *data.ctx;
    const std::size_t bytes = data.element_bytes;
    std::size_t d = 0;
    while (i >= data.offsets[d + 1]) ++d;

    // Under MPI all ranks take part in each read. And whoever else has the buffer may write to it unnoticed.
    if (ctx.network || !data.is_private()) {
        download(data, i * bytes, host, bytes);
        return;
    }

    data.blocks[d]->make_current(data_use::read);
    cl_mem buffer = data.current_handle(d);
    bool has_waited = false;
    data.blocks[d]->host_copy.read((i - data.offsets[d]) * bytes, {static_cast<std::byte*>(host), bytes},
                                   data.part_size(d) * bytes, [&](std::size_t offset, std::span<std::byte> to) {
                                       move_now(*ctx.parts[d], {direction::down, buffer, offset, to.data(), to.size()});
                                       count_transfer(ctx, direction::down, to.size());
                                       has_waited = true;
                                   });
    // A read reports the bad indices of earlier statements, wherever its element comes from.
    if (has_waited || ctx.faults.concern_this_thread()) ctx.after_wait();
}

} // namespace fusel::detail
