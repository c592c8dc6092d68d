#pragma once

#include <fusel/graph/partition.hpp>
#include <fusel/ir/affine.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

namespace fusel::detail {

/// Block `d` of a statement's array `k` is buffer `k * parts + d`. Temporaries follow.
using buffer_id = std::uint32_t;
inline constexpr buffer_id no_buffer = ~buffer_id{0};

struct sparse_structure;

/// Where in memory a block lies. Blocks with different roots do not overlap.
struct block_place {
    std::uint64_t root, origin;
};

/// All that the planner knows of an array: a statement's, or a temporary.
struct array_layout {
    std::size_t element_bytes = 1;
    std::span<const std::size_t> offsets;
    buffer_id first_buffer = 0;
    line_grid grid{};
    std::size_t home = no_part;                ///< the part that has all elements, if one does
    bool replaceable = false;                  ///< nobody could tell if other buffers took the place of its own
    bool wrapped = false;                      ///< it may share memory with any other array
    std::span<const block_place> places{};     ///< by part, if any array of the statement is wrapped
    const sparse_structure* pattern = nullptr; ///< if the elements are the values of a sparse matrix

    /// In a window: its container has died, so nothing reads it afterwards.
    bool is_dead = false;
    bool is_scratch = false; ///< it is dead and has never had memory

    [[nodiscard]] std::size_t parts() const { return offsets.size() - 1; }
    [[nodiscard]] std::size_t size() const { return offsets.back(); }
    [[nodiscard]] std::size_t bytes() const { return size() * element_bytes; }
    [[nodiscard]] std::size_t part_size(std::size_t d) const { return offsets[d + 1] - offsets[d]; }
    [[nodiscard]] buffer_id handle(std::size_t d) const {
        return part_size(d) > 0 ? first_buffer + static_cast<buffer_id>(d) : no_buffer;
    }

    /// What part `d` holds, in units of `unit` bytes.
    [[nodiscard]] interval held(std::size_t d, std::size_t unit) const {
        const auto in_units = [&](std::size_t offset) {
            return static_cast<std::int64_t>(unit == element_bytes ? offset : offset * element_bytes / unit);
        };
        return {in_units(offsets[d]), in_units(offsets[d + 1])};
    }

    [[nodiscard]] bool is_cut_at(std::span<const std::size_t> cuts) const {
        return std::equal(offsets.begin(), offsets.end(), cuts.begin(), cuts.end());
    }
};

} // namespace fusel::detail
