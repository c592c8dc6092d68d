#pragma once

#include <fusel/exec/scan.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace fusel::detail {

/// Runs a scan that compacts into `targets`, which are new and have room for every position, and cuts them down to what
/// was kept. Waits.
inline void run_compaction(const statement& s, std::initializer_list<storage*> targets) {
    context_state& ctx = *s.ctx;
    plan work = plan_of(s);
    std::vector<storage> tallies;
    tallies.reserve(work.pieces.size());
    for (const piece& p : work.pieces) tallies.push_back(storage::on_part(ctx, p.part, sizeof(std::uint64_t), 1));
    scan_pieces(s, work, [&](std::size_t k) { return tallies[k].handle(work.pieces[k].part); });

    std::vector<std::uint64_t> kept(tallies.size());
    std::size_t total = 0;
    for (std::size_t k = 0; k < kept.size(); total += kept[k++]) download(tallies[k], 0, &kept[k], sizeof kept[k]);

    for (storage* target : targets) {
        // A buffer that is a third full is kept, as a `std::vector` keeps spare capacity.
        if (kept.size() == 1 && 3 * total >= target->size()) {
            for (std::size_t& offset : target->offsets) offset = std::min(offset, total);
            continue;
        }
        const std::size_t element = target->element_bytes;
        storage result(ctx, element, total);
        std::size_t done = 0;
        for (std::size_t k = 0; k < kept.size(); done += kept[k++])
            send_range(work.traffic, *target, static_cast<std::size_t>(work.pieces[k].positions.begin) * element,
                       result, done * element, kept[k] * element);
        work.traffic.complete();
        *target = std::move(result);
    }
}

} // namespace fusel::detail
