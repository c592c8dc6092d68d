#pragma once

#include <fusel/codegen/axis_reduction_kernel.hpp>
#include <fusel/exec/launch.hpp>
#include <fusel/exec/plan.hpp>

#include <memory>
#include <vector>

namespace fusel::detail {

inline void prepare_axis_reduction(const statement& s, piece& p, bool merges) {
    if (p.kernel == nullptr) prepare(s, p, generate_axis_reduction);
    p.tiles = tile_axis_reduction(shape_of_piece(s, p), s.reduced, tiled_axis(s.domain.rank, s.reduced), merges,
                                  p.kernel->text.layout, s.ctx->parts[p.part]->kernels->traits);
}

/// Each piece has outputs of its own, and merges its own chunks.
inline void reduce_apart(const statement& s, plan& work, std::size_t slab) {
    std::vector<std::shared_ptr<block>> partials;
    for (const piece& p : work.pieces) {
        const std::size_t bytes =
            p.tiles.blocks * static_cast<std::size_t>(p.positions.size()) * slab * p.kernel->text.scratch_bytes;
        partials.push_back(p.tiles.blocks > 1 ? make_scratch(*s.ctx, p.part, bytes) : nullptr);
    }
    launch_all(s, work, [&](std::size_t k) {
        return partials[k] ? scratch_use{partials[k]->handle()} : scratch_use{.last = true};
    });
    for (std::size_t k = 0; k < partials.size(); ++k) {
        if (!partials[k]) continue;
        piece& p = work.pieces[k];
        const std::size_t chunks = p.tiles.blocks;
        prepare_axis_reduction(s, p, true);
        launch(s, p, {.buffer = partials[k]->handle(), .merged = chunks, .last = true});
    }
}

/// Reduces the value `reduction` along the axis `s.reduced` of the pass, into new storage that has the other axes
/// in their order. Some of those must have elements.
inline storage run_axis_reduction(statement s, value_id reduction) {
    context_state& ctx = *s.ctx;
    const type of = s.code.values[reduction].of;
    const std::size_t outputs = s.domain.without(s.reduced).count(),
                      slab = s.reduced == 0 ? outputs : outputs / s.domain.extents[0];
    std::size_t home = s.positions().empty() ? ctx.lead : common_home(s);
    std::vector<interval> shares;
    std::vector<std::size_t> cuts{0};
    if (home == no_part) {
        shares = shares_of(s);
        if (!in_order(shares)) shares = shares_by_weight(s);
        for (const interval& share : shares)
            cuts.push_back(cuts.back() + static_cast<std::size_t>(share.size()) * slab);
    }
    const bool apart = s.reduced != 0 && !s.positions().empty();
    const std::size_t finisher = home == no_part ? ctx.lead : home;
    storage result = apart && home == no_part ? storage(ctx, size_of(of), cuts)
                                              : storage::on_part(ctx, finisher, size_of(of), outputs);
    const std::size_t slot = s.write(op::axis_result, {&result, of, no_map}, reduction).slot;
    s.accesses[slot].in_epilogue = !apart;

    plan work(s, home, shares);
    for (piece& p : work.pieces) prepare_axis_reduction(s, p, false);
    if (apart) {
        reduce_apart(s, work, slab);
        return result;
    }
    piece last{.part = finisher, .positions = {0, static_cast<std::int64_t>(s.domain.extents[0])}};
    merge_on_one_part(
        s, work, last, outputs, [](const piece& p) { return p.tiles.blocks; },
        [&] { prepare_axis_reduction(s, last, true); });
    return result;
}

} // namespace fusel::detail
