#pragma once

// The numbers that a kernel gets from its launch, not from its statement. A generator asks for one with
// `program_text::number`, which declares it as an argument, and the launch finds its value by the same name.

#include <fusel/base/config.hpp>
#include <fusel/base/small_vector.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace fusel::detail {

enum class launch_number : std::uint8_t {
    // Those that follow from the launch's range of positions.
    count,          ///< the positions of the launch along the first axis
    first,          ///< the first of those positions
    interior_begin, ///< where the positions that meet no boundary begin, counted from `first`
    interior_end,   ///< where those positions end

    // Those of a kernel that leaves or merges partial results, which `scratch_use` gives.
    slot,   ///< the entry of the scratch buffer that the first group writes
    merged, ///< how many entries the launch reads
    last,   ///< 1 if it runs the epilogue

    // A single-pass scan's, which the runtime gives.
    epoch, ///< tells its tile statuses from those of earlier launches

    // Those that a schedule sets in its `launch_grid`.
    blocks,       ///< the blocks, or tiles, of a pass
    skew,         ///< how far the first block starts before position 0
    log_across,   ///< the logarithm of the work-items across a tile
    log_down,     ///< the logarithm of the work-items down a tile
    columns,      ///< of tiles
    rows,         ///< of tiles
    chunk_length, ///< the positions along a reduced axis that one group takes
    row_count,    ///< the rows of a kernel that reduces along rows
    first_tile,   ///< the number of a scan's first tile, among those of all its launches
    bin_count,    ///< the bins of a histogram, or those that a scatter may touch
    first_bin,    ///< where a scatter's bins start in its target's buffer
    log_copies,   ///< the logarithm of how many copies of those bins fit in local memory
};

/// The name of the kernel's argument.
constexpr std::string_view name_of(launch_number which) {
    switch (which) {
    case launch_number::count: return "count";
    case launch_number::first: return "first";
    case launch_number::interior_begin: return "interior_begin";
    case launch_number::interior_end: return "interior_end";
    case launch_number::slot: return "slot";
    case launch_number::merged: return "merged";
    case launch_number::last: return "last";
    case launch_number::epoch: return "epoch";
    case launch_number::blocks: return "blocks";
    case launch_number::skew: return "skew";
    case launch_number::log_across: return "log_across";
    case launch_number::log_down: return "log_down";
    case launch_number::columns: return "columns";
    case launch_number::rows: return "rows";
    case launch_number::chunk_length: return "chunk_length";
    case launch_number::row_count: return "row_count";
    case launch_number::first_tile: return "first_tile";
    case launch_number::bin_count: return "bin_count";
    case launch_number::first_bin: return "first_bin";
    case launch_number::log_copies: return "log_copies";
    }
    return {};
}

/// How one launch lays its work-groups over its positions.
class launch_grid {
public:
    std::size_t groups = 1;
    std::size_t partials = 1; ///< the partial results that a reduction leaves for each of its outputs

    /// What the launch reads and writes, if that is not one element of each access at each position.
    std::optional<std::size_t> bytes;

    FUSEL_DETAIL_NOINLINE void set(launch_number which, std::size_t value) { numbers_.push_back({which, value}); }

    /// The value that was set last, or 0.
    [[nodiscard]] std::size_t operator[](launch_number which) const {
        std::size_t found = 0;
        for (const entry& number : numbers_)
            if (number.which == which) found = number.value;
        return found;
    }

private:
    struct entry {
        launch_number which;
        std::size_t value;
    };
    small_vector<entry> numbers_;
};

} // namespace fusel::detail
