#pragma once

#include <fusel/codegen/scan_kernel.hpp>
#include <fusel/exec/launch.hpp>
#include <fusel/exec/run.hpp>

#include <memory>
#include <vector>

namespace fusel::detail {

inline void prepare_scan(const statement& s, piece& p, scan_stage stage) {
    prepare(s, p, generate_scan, stage);
    p.tiles.groups = (static_cast<std::size_t>(p.positions.size()) - 1) / p.kernel->text.tile + 1;
}

inline bool allows_single_pass(const device_traits& device) {
    constexpr std::size_t least_group = 32, least_local_bytes = 16384;
    return device.gpu_schedule && device.groups_progress && device.max_group >= least_group &&
           device.local_bytes >= least_local_bytes;
}

template <class KeptOf> void scan_in_one_pass(const statement& s, plan& work, KeptOf kept_of) {
    piece& p = work.pieces[0];
    prepare_scan(s, p, scan_stage::single_pass);
    const auto tile_statuses = s.ctx->parts[p.part]->tile_statuses(p.tiles.groups * p.kernel->text.scratch_bytes);
    launch_all(s, work, [&](std::size_t k) {
        return scratch_use{.buffer = tile_statuses.first(), .slot = tile_statuses.second, .kept = kept_of(k)};
    });
}

/// Turns the totals that the pieces have left in their `scratch` into the carries into their tiles. They are scanned on
/// one part: entry t + 1 is the total of tile t, and then the carry into tile t + 1.
inline void pass_carries(const statement& s, plan& work, const std::vector<std::shared_ptr<block>>& scratch,
                         const std::vector<std::size_t>& first_tile, std::size_t tiles) {
    piece center = work.pieces[0];
    prepare(s, center, generate_scan, scan_stage::carries);
    center.tiles.groups = 1;
    const std::size_t entry = center.kernel->text.scratch_bytes;
    const std::shared_ptr<block> carries = make_scratch(*s.ctx, center.part, (tiles + 1 + scan_carry_runs) * entry);
    const auto gathered = [&](std::size_t tile) { return address{center.part, carries->handle(), tile * entry}; };
    const auto own = [&](std::size_t k) { return address{work.pieces[k].part, scratch[k]->handle(), 0}; };
    for (std::size_t k = 0; k < scratch.size(); ++k)
        work.traffic.send(own(k), gathered(first_tile[k] + 1), work.pieces[k].tiles.groups * entry);
    work.traffic.complete(center.part);
    launch(s, center, {.buffer = carries->handle(), .merged = tiles - 1});
    for (std::size_t k = 0; k < scratch.size(); ++k)
        work.traffic.send(gathered(first_tile[k]), own(k), work.pieces[k].tiles.groups * entry);
    work.traffic.complete();
}

/// Runs a planned scan. Unless one pass will do, it finds the total of each tile, and then scans each tile from its
/// carry. If it compacts, piece `k` writes how many elements it kept to `kept_of(k)`.
template <class KeptOf> void scan_pieces(const statement& s, plan& work, KeptOf kept_of) {
    std::vector<piece>& pieces = work.pieces;
    if (pieces.empty()) return;
    context_state& ctx = *s.ctx;
    if (pieces.size() == 1 && allows_single_pass(ctx.parts[pieces[0].part]->kernels->traits)) {
        scan_in_one_pass(s, work, kept_of);
        return;
    }

    // The number of the first tile of each piece, in the order of the positions.
    for (piece& p : pieces) prepare_scan(s, p, scan_stage::carried);
    std::vector<std::size_t> first_tile(pieces.size());
    std::vector<std::shared_ptr<block>> scratch;
    std::size_t tiles = 0;
    for (const piece& p : pieces) {
        tiles += p.tiles.groups;
        scratch.push_back(make_scratch(ctx, p.part, p.tiles.groups * p.kernel->text.scratch_bytes));
        for (std::size_t k = 0; k < pieces.size(); ++k)
            if (p.positions.begin < pieces[k].positions.begin) first_tile[k] += p.tiles.groups;
    }
    const auto use = [&](std::size_t k) {
        return scratch_use{.buffer = scratch[k]->handle(), .slot = first_tile[k], .kept = kept_of(k)};
    };

    if (tiles > 1) {
        for (piece& p : pieces) {
            const std::size_t tile = p.kernel->text.tile;
            prepare_scan(s, p, scan_stage::totals);
            if (p.kernel->text.tile != tile)
                fail<unsupported>({"the stages of a scan got work-groups of different sizes"});
        }
        launch_all(s, work, use);
        pass_carries(s, work, scratch, first_tile, tiles);
        for (piece& p : pieces) prepare_scan(s, p, scan_stage::carried);
    }
    launch_all(s, work, use);
}

inline void run_scan(const statement& s, plan& work) {
    scan_pieces(s, work, [](std::size_t) { return cl_mem{}; });
}

/// Replaces each integer by the sum of those before it.
inline void sum_before(const storage& counts, type of) {
    statement s(counts.ctx.get(), shape::line(counts.size()));
    const value_id zero = s.code.constant(of, 0), count = s.read(op::load, counts, of, position_map, false);
    s.write(op::scan, {&counts, of, position_map, zero}, count).definition =
        intern_once(static_cast<std::uint64_t>(of), [&] {
            function add{.name = "add", .result = of, .parameters = {{of}, {of}}};
            const value_id a = add.trace.add({.kind = op::input, .of = of}),
                           b = add.trace.add({.kind = op::input, .of = of, .slot = 1});
            const value_id sum = add.trace.add({.kind = op::sum, .of = of, .in = {a, b, no_value}});
            add.trace.outputs.push_back({.kind = op::store, .of = of, .in = {sum, no_value, no_value}});
            return add;
        });
    run(s, run_scan);
}

} // namespace fusel::detail
