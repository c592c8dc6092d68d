#pragma once

#include <fusel/runtime/block.hpp>
#include <fusel/runtime/grid_storage.hpp>
#include <fusel/runtime/staging.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>
#include <vector>

namespace fusel::detail {

FUSEL_DETAIL_API storage make_grid(context_state& ctx, std::size_t element, std::size_t lines, std::size_t length,
                                   cl_mem_flags flags) {
    storage data;
    ctx.together(lines * length + lines, [&] {
        if (!is_countable({3, {lines, length, 2 * element}}))
            fail<out_of_memory>(
                {"cannot allocate ", lines, " x ", length, " x ", element, " bytes, which is past every limit"});
        const line_grid grid{lines, length, pitch_for(length, element)};
        std::vector<std::size_t> cuts = split(ctx.weights, lines, length);
        for (std::size_t& cut : cuts) cut *= length == 0 ? 0 : grid.pitch;
        data = storage(ctx, element, std::move(cuts), flags);
        data.grid = grid;
    });
    return data;
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API storage wrap_grid(context_state& ctx, std::size_t element, const cl::Buffer& buffer,
                                                     line_grid grid) {
    if (grid.pitch < grid.length)
        fail<invalid_argument>({"a pitch of ", grid.pitch, " is less than a line of ", grid.length, " elements"});
    check_countable({2, {grid.lines, grid.pitch}});
    const std::size_t n = grid.lines == 0 || grid.length == 0 ? 0 : (grid.lines - 1) * grid.pitch + grid.length;
    storage data = wrap_buffers(ctx, element, {buffer}, &n);
    grid.pitch = std::max<std::size_t>(grid.pitch, 1);
    data.grid = grid;
    return data;
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API void transfer_own_lines(direction way, const storage& data, void* host) {
    const std::size_t length = data.grid.length * data.element_bytes, pitch = data.grid.pitch * data.element_bytes;
    if (data.size() == 0) return;
    for (const counted_ptr<block>& held : data.blocks)
        if (held) held->make_current(use_by_transfer(way, true));
    const auto [first, end] = data.ctx->own_parts();
    for (std::size_t d = first; d < end; ++d) {
        if (!data.blocks[d]) continue;
        part& where = *data.ctx->parts[d];
        cl_mem buffer = data.current_handle(d);
        std::byte* start = static_cast<std::byte*>(host) + (first_line(data, d) - first_line(data, first)) * length;
        // The last line goes alone: NVIDIA's driver wants its padding too, which a wrapped buffer need not have.
        const std::size_t last = first_line(data, d + 1) - first_line(data, d) - 1;
        const std::array<std::size_t, 3> origin{}, region{length, last, 1};
        const auto move = [&](auto enqueue) {
            return enqueue(where.queue(), buffer, CL_TRUE, origin.data(), origin.data(), region.data(), pitch, 0,
                           length, 0, start, 0, nullptr, nullptr);
        };
        if (last > 0) {
            const host_span moving(way == direction::up ? host_activity::upload : host_activity::download,
                                   last * length);
            check(way == direction::up ? move(clEnqueueWriteBufferRect) : move(clEnqueueReadBufferRect), "a transfer");
        }
        move_now(where, {way, buffer, last * pitch, start + last * length, length});
    }
    count_transfer(*data.ctx, way, (first_line(data, end) - first_line(data, first)) * length);
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API void transfer_lines(direction way, const storage& data, void* host) {
    if (data.size() == 0) return;
    context_state& ctx = *data.ctx;
    const auto start = [&](std::size_t d) {
        return static_cast<std::byte*>(host) + first_line(data, d) * data.grid.length * data.element_bytes;
    };
    ctx.attempt([&] { transfer_own_lines(way, data, start(ctx.own_parts().first)); });
    if (way == direction::down) ctx.raise_deferred();
    for (std::size_t d = 0; way == direction::down && ctx.network && d < ctx.size(); ++d)
        ctx.network->broadcast(ctx.parts[d]->about.rank, {start(d), start(d + 1)});
    ctx.after_wait();
}

} // namespace fusel::detail
