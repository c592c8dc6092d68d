#pragma once

#include <fusel/codegen/accumulators.hpp>
#include <fusel/codegen/stores.hpp>
#include <fusel/codegen/tiling.hpp>

namespace fusel::detail {

/// The settings of a plain pass's kernel.
struct pass_settings {
    tile_layout tile{};       ///< of a pass over several axes
    bool has_interior = true; ///< most blocks of a pass over one axis meet no boundary

    bool operator==(const pass_settings&) const = default;
};

/// The loop over a pass's positions, which plain passes, histograms and scatters share.
struct position_loop {
    lane_layout layout;
    const accumulators& totals;
    bool takes_many_blocks; ///< a GPU's group then takes blocks in turn, since each group leaves something to merge
    pass_settings settings{};
    local_bins bins{};

    /// Writes the stores, and the additions to the accumulators, of the values that `body` has computed.
    FUSEL_DETAIL_COLD void write_outputs(value_writer& body) const {
        write_stores(body, bins);
        totals.add(body);
    }
};

} // namespace fusel::detail
