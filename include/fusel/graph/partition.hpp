#pragma once

#include <fusel/ir/shape.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <numeric>

namespace fusel::detail {

inline constexpr std::size_t no_part = ~std::size_t{0};

/// How a matrix lies in its storage: each line, a row or a column, starts `pitch` elements after the last.
struct line_grid {
    std::size_t lines = 0, length = 0;
    std::size_t pitch = 0; ///< 0 where the storage is no matrix's

    /// Where an element lies that is number `i` without the padding.
    [[nodiscard]] std::size_t place_of(std::size_t i) const { return pitch == 0 ? i : i / length * pitch + i % length; }
    bool operator==(const line_grid&) const = default;
};

inline shape matrix_shape(const line_grid& grid, bool by_columns) {
    return by_columns ? shape{2, {grid.length, grid.lines}} : shape{2, {grid.lines, grid.length}};
}

/// Long lines start at multiples of a cache line. Short ones start at multiples of one load, and the shortest are
/// not padded, so that padding never takes much.
inline std::size_t pitch_for(std::size_t length, std::size_t element) {
    constexpr std::size_t load_bytes = 16, cache_line_bytes = 128;
    const std::size_t bytes = length * element;
    std::size_t unit = 1;
    if (bytes >= 2 * load_bytes) unit = load_bytes;
    if (bytes >= 8 * cache_line_bytes) unit = cache_line_bytes;
    const std::size_t elements = unit / std::gcd(unit, element);
    return std::max<std::size_t>((length + elements - 1) / elements * elements, 1);
}

/// A range of bytes, or several of one length that start `pitch` apart.
struct byte_block {
    std::size_t bytes = 0, lines = 1, pitch = 0;

    [[nodiscard]] std::size_t total() const { return bytes * lines; }

    bool operator==(const byte_block&) const = default;
};

/// At least `bytes`, in one of few sizes, so that a pool has such a buffer next time.
inline std::size_t scratch_size(std::size_t bytes) {
    const std::size_t grain = std::max<std::size_t>(std::bit_floor(bytes) / 8, 256);
    return (bytes / grain + 1) * grain;
}

/// Calls `visit(d, offset in the part's buffer, offset from the range's start, bytes)` for each part that holds some
/// of a range of bytes of an array.
template <class Array, class Visit>
void for_each_part(const Array& data, std::size_t first, std::size_t bytes, Visit visit) {
    for (std::size_t d = 0; d + 1 < data.offsets.size(); ++d) {
        const std::size_t start = data.offsets[d] * data.element_bytes, begin = std::max(start, first);
        const std::size_t end = std::min(data.offsets[d + 1] * data.element_bytes, first + bytes);
        if (begin < end) visit(d, begin - start, begin - first, end - begin);
    }
}

/// The first line of part `d` of a matrix; for `d` past the last part, their number.
template <class Array> std::size_t first_line(const Array& data, std::size_t d) {
    if (d > 0 && data.offsets[d] == data.size()) return data.grid.lines;
    return data.offsets[d] / data.grid.pitch;
}

} // namespace fusel::detail
