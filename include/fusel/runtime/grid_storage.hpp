#pragma once

#include <fusel/ir/shape.hpp>
#include <fusel/runtime/storage.hpp>
#include <fusel/runtime/transfer.hpp>

#include <array>
#include <numeric>
#include <vector>

namespace fusel::detail {

/// Long lines start at multiples of a cache line. Short ones start at multiples of one load, and the shortest are
/// not padded, so that padding never takes much.
inline std::size_t pitch_for(std::size_t length, std::size_t element) {
    constexpr std::size_t load_bytes = 16, cache_line_bytes = 128;
    const std::size_t bytes = length * element;
    const std::size_t unit = bytes >= 8 * cache_line_bytes ? cache_line_bytes
                             : bytes >= 2 * load_bytes     ? load_bytes
                                                           : 1;
    const std::size_t elements = unit / std::gcd(unit, element);
    return std::max<std::size_t>((length + elements - 1) / elements * elements, 1);
}

/// Uninitialised lines, which the parts share by the context's weights.
inline storage make_grid(context_state& ctx, std::size_t element, std::size_t lines, std::size_t length,
                         cl_mem_flags flags = 0) {
    return make_together(ctx, lines * length + lines, [&] {
        if (!is_countable({3, {lines, length, 2 * element}}))
            fail<out_of_memory>(
                {"cannot allocate ", lines, " x ", length, " x ", element, " bytes, which is past every limit"});
        const line_grid grid{lines, length, pitch_for(length, element)};
        std::vector<std::size_t> cuts = split(ctx.weights, lines, length);
        for (std::size_t& cut : cuts) cut *= length == 0 ? 0 : grid.pitch;
        storage data(ctx, element, std::move(cuts), flags);
        data.grid = grid;
        return data;
    });
}

/// A caller's buffer as lines. The last needs no padding.
FUSEL_DETAIL_COLD inline storage wrap_grid(context_state& ctx, std::size_t element, const cl::Buffer& buffer,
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

/// The first line of part `d`; for `d` past the last part, their number.
inline std::size_t first_line(const storage& data, std::size_t d) {
    if (d > 0 && data.offsets[d] == data.size()) return data.grid.lines;
    return data.offsets[d] / data.grid.pitch;
}

/// Moves the lines of this process to or from host memory that has just those, without padding, and waits.
inline void transfer_own_lines(direction way, const storage& data, void* host) {
    const std::size_t length = data.grid.length * data.element_bytes, pitch = data.grid.pitch * data.element_bytes;
    if (data.size() == 0) return;
    const auto [first, end] = data.ctx->own_parts();
    for (std::size_t d = first; d < end; ++d) {
        if (!data.blocks[d]) continue;
        part& where = *data.ctx->parts[d];
        cl_mem buffer = data.blocks[d]->handle();
        std::byte* start = static_cast<std::byte*>(host) + (first_line(data, d) - first_line(data, first)) * length;
        // The last line goes alone: NVIDIA's driver wants its padding too, which a wrapped buffer need not have.
        const std::size_t last = first_line(data, d + 1) - first_line(data, d) - 1;
        const std::array<std::size_t, 3> origin{}, region{length, last, 1};
        const auto move = [&](auto enqueue) {
            return enqueue(where.queue(), buffer, CL_TRUE, origin.data(), origin.data(), region.data(), pitch, 0,
                           length, 0, start, 0, nullptr, nullptr);
        };
        if (last > 0)
            check(way == direction::up ? move(clEnqueueWriteBufferRect) : move(clEnqueueReadBufferRect), "a transfer");
        move_now(where, {way, buffer, last * pitch, start + last * length, length});
    }
    count_transfer(*data.ctx, way, (first_line(data, end) - first_line(data, first)) * length);
}

/// The same with all lines, which every process has or gets.
inline void transfer_lines(direction way, const storage& data, void* host) {
    if (data.size() == 0) return;
    context_state& ctx = *data.ctx;
    const auto start = [&](std::size_t d) {
        return static_cast<std::byte*>(host) + first_line(data, d) * data.grid.length * data.element_bytes;
    };
    transfer_own_lines(way, data, start(ctx.own_parts().first));
    for (std::size_t d = 0; way == direction::down && ctx.network && d < ctx.size(); ++d)
        ctx.network->broadcast(ctx.parts[d]->about.rank, {start(d), start(d + 1)});
    ctx.after_wait();
}

} // namespace fusel::detail
