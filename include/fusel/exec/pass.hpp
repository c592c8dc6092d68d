#pragma once

#include <fusel/codegen/pass_kernel.hpp>
#include <fusel/exec/launch.hpp>
#include <fusel/exec/plan.hpp>

#include <memory>
#include <vector>

namespace fusel::detail {

/// The part that holds the element which a store of the epilogue writes.
inline std::size_t owner_of(const statement& s, const access& result) {
    const std::int64_t index = result.map == no_map ? 0 : s.maps[result.map].interior.offset;
    std::size_t d = 0;
    while (result.held(d).end <= index) ++d;
    return d;
}

/// The part that runs the epilogue, if there is one.
inline std::size_t finishing_part(const statement& s) {
    for (const node& output : s.code.outputs)
        if (output.kind == op::result) return owner_of(s, s.accesses[output.slot]);
    return no_part;
}

/// Each group of each piece leaves its totals; they are gathered on one part, where one group merges them.
inline void run_with_epilogue(const statement& s, plan& work, std::size_t finisher) {
    piece last{.part = finisher, .positions = {}, .groups = 1};
    if (work.pieces.size() == 1 && work.pieces[0].part == finisher && work.pieces[0].groups == 1) {
        work.bind(work.pieces[0], true, false);
        launch_all(s, work, [](std::size_t) { return scratch_use{.last = true}; });
        return;
    }
    work.bind(last, true, false);
    for (const piece& p : work.pieces)
        if (p.part == finisher) last.kernel = p.kernel;
    if (last.kernel == nullptr) prepare(s, last, generate_pass);

    const std::size_t entry = last.kernel->text.scratch_bytes;
    std::size_t total = 0;
    for (const piece& p : work.pieces) total += p.groups;
    const std::shared_ptr<block> gathered = make_scratch(*s.ctx, finisher, total * entry);
    std::vector<std::shared_ptr<block>> remote;
    std::vector<scratch_use> uses;
    std::size_t slot = 0;
    for (const piece& p : work.pieces) {
        if (p.part != finisher) remote.push_back(make_scratch(*s.ctx, p.part, p.groups * entry));
        uses.push_back(p.part == finisher ? scratch_use{gathered->handle(), slot}
                                          : scratch_use{remote.back()->handle()});
        slot += p.groups;
    }
    launch_all(s, work, [&](std::size_t k) { return uses[k]; });

    slot = 0;
    for (std::size_t k = 0; k < work.pieces.size(); slot += work.pieces[k++].groups)
        if (const piece& p = work.pieces[k]; p.part != finisher)
            work.traffic.send({p.part, uses[k].buffer, 0}, {finisher, gathered->handle(), slot * entry},
                              p.groups * entry);
    work.traffic.complete();
    launch(s, last, {.buffer = gathered->handle(), .merged = total, .last = true});
}

/// Runs a planned statement of stores, reductions and results. Every kernel is built before any is launched.
inline void run_pass(const statement& s, plan& work) {
    const std::size_t finisher = finishing_part(s);
    for (piece& p : work.pieces) {
        prepare(s, p, generate_pass);
        p.groups = groups_for(s.code, static_cast<std::size_t>(p.positions.size()), p.kernel->text.block,
                              s.ctx->parts[p.part]->kernels->traits);
    }
    if (finisher != no_part)
        run_with_epilogue(s, work, finisher);
    else
        launch_all(s, work, [](std::size_t) { return scratch_use{}; });
}

} // namespace fusel::detail
