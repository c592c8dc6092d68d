#pragma once

#include <fusel/algorithm/compress.hpp>
#include <fusel/plan/scan.hpp>

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace fusel::detail {

FUSEL_DETAIL_API void run_compaction(statement& s, storage* targets) {
    const std::size_t n = (s.size.rank > 0 ? s.size : s.sized(s.outputs[0].value)).count();
    if (s.ctx == nullptr) return;
    for (std::size_t k = 0; k < s.outputs.size(); ++k) {
        const type of = s.nodes[s.outputs[k].value].of;
        targets[k] = storage(*s.ctx, size_of(of), n);
        s.outputs[k].target = s.elements(targets[k], of);
    }
    s.rules.outputs = plan_scan;
    s.run();
    std::size_t total = 0;
    for (std::size_t k = 1; k < s.results.size(); k += 2) total += s.results[k];
    for (storage& target : std::span(targets, s.outputs.size())) {
        // A buffer that is a third full is kept, as a `std::vector` keeps spare capacity.
        if (s.results.size() <= 2 && 3 * total >= n) {
            for (std::size_t& offset : target.offsets) offset = std::min(offset, total);
            continue;
        }
        const std::size_t element = target.element_bytes;
        storage result(*s.ctx, element, total);
        std::vector<byte_move> moves;
        for (std::size_t k = 0, done = 0; k < s.results.size(); done += s.results[k + 1], k += 2)
            moves.push_back({s.results[k] * element, done * element, s.results[k + 1] * element});
        copy_bytes(target, result, moves);
        target = std::move(result);
    }
}

} // namespace fusel::detail
