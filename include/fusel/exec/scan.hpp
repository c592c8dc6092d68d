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

inline void scan_in_one_pass(const statement& s, plan& work) {
    piece& p = work.pieces[0];
    prepare_scan(s, p, scan_stage::single_pass);
    const std::size_t bytes = p.tiles.groups * p.kernel->text.scratch_bytes;
    const std::shared_ptr<block> mailboxes = make_scratch(*s.ctx, p.part, bytes);
    const cl_ulong empty = 0;
    check(clEnqueueFillBuffer(s.ctx->parts[p.part]->queue(), mailboxes->handle(), &empty, sizeof empty, 0, bytes, 0,
                              nullptr, nullptr),
          "clEnqueueFillBuffer");
    launch_all(s, work, [&](std::size_t) { return scratch_use{mailboxes->handle()}; });
}

/// Runs a planned scan. Unless one pass will do, it finds the total of each tile, scans the totals of all pieces on
/// one part, and then scans each tile from its carry.
inline void run_scan(const statement& s, plan& work) {
    std::vector<piece>& pieces = work.pieces;
    if (pieces.empty()) return;
    context_state& ctx = *s.ctx;
    if (pieces.size() == 1 && allows_single_pass(ctx.parts[pieces[0].part]->kernels->traits)) {
        scan_in_one_pass(s, work);
        return;
    }

    // The number of the first tile of each piece, in the order of the positions.
    for (piece& p : pieces) prepare_scan(s, p, scan_stage::carried);
    std::vector<std::size_t> first_tile(pieces.size());
    std::size_t tiles = 0;
    for (const piece& p : pieces) {
        tiles += p.tiles.groups;
        for (std::size_t k = 0; k < pieces.size(); ++k)
            if (p.positions.begin < pieces[k].positions.begin) first_tile[k] += p.tiles.groups;
    }
    const node& scan = s.code.outputs[0];
    const std::size_t entry = size_of(scan.of), center = pieces[0].part;
    std::vector<std::shared_ptr<block>> scratch;
    scratch.reserve(pieces.size());
    for (const piece& p : pieces) scratch.push_back(make_scratch(ctx, p.part, p.tiles.groups * entry));
    const auto use = [&](std::size_t k) { return scratch_use{scratch[k]->handle(), first_tile[k]}; };

    if (tiles > 1) {
        for (piece& p : pieces) {
            const std::size_t tile = p.kernel->text.tile;
            prepare_scan(s, p, scan_stage::totals);
            if (p.kernel->text.tile != tile)
                fail<unsupported>({"the stages of a scan got work-groups of different sizes"});
        }
        launch_all(s, work, use);

        // Entry t + 1 is the total of tile t, and after their scan the carry into tile t + 1.
        const storage carries = storage::on_part(ctx, center, entry, tiles + 1);
        const auto at = [&](std::size_t tile) {
            return address{center, carries.blocks[center]->handle(), tile * entry};
        };
        for (std::size_t k = 0; k < pieces.size(); ++k)
            work.traffic.send({pieces[k].part, scratch[k]->handle(), 0}, at(first_tile[k] + 1),
                              pieces[k].tiles.groups * entry);
        work.traffic.complete();

        statement inner(&ctx, shape::line(tiles - 1));
        const map_id shifted = inner.affine(position_map, {1, 1});
        inner.write(op::scan, {&carries, scan.of, shifted}, inner.read(op::load, carries, scan.of, shifted, false))
            .definition = scan.definition;
        run(inner, run_scan);

        for (std::size_t k = 0; k < pieces.size(); ++k)
            work.traffic.send(at(first_tile[k]), {pieces[k].part, scratch[k]->handle(), 0},
                              pieces[k].tiles.groups * entry);
        work.traffic.complete();
        for (piece& p : pieces) prepare_scan(s, p, scan_stage::carried);
    }
    launch_all(s, work, use);
}

} // namespace fusel::detail
