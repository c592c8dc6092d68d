#pragma once

#include <fusel/algorithm/compress.hpp>
#include <fusel/plan/scan.hpp>

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

namespace fusel::detail {

/// Adds an output that compacts values into new storage, which has room for all `n` positions.
inline void add_compaction(statement& s, storage& target, std::size_t n, node_id values, node_id mask) {
    const type of = s.nodes[values].of;
    target = storage(*s.ctx, size_of(of), n);
    s.rules.add(array_op::compact, compaction_rule);
    s.add_output(s.write(array_op::compact, s.elements(target, of), values, mask));
}

/// Each launch has compacted into the front of its own range. The statement's results have, for each, where that range
/// starts and how many elements it kept. This closes the gaps.
inline storage without_gaps(const statement& s, storage target) {
    const std::size_t element = target.element_bytes;
    std::vector<byte_move> moves;
    std::size_t total = 0;
    for (std::size_t k = 0; k < s.results.size(); k += 2) {
        const std::size_t start = s.results[k], kept = s.results[k + 1];
        moves.push_back({start * element, total * element, kept * element});
        total += kept;
    }

    // A buffer that is a third full is kept, as a `std::vector` keeps spare capacity.
    const bool has_gaps = moves.size() > 1;
    const bool is_full_enough = 3 * total >= target.size();
    if (!has_gaps && is_full_enough) {
        for (std::size_t& offset : target.offsets) offset = std::min(offset, total);
        return target;
    }
    storage result(*s.ctx, element, total);
    copy_bytes(target, result, moves);
    return result;
}

FUSEL_DETAIL_API storage compacted(statement& s, node_id values, node_id mask) {
    shape size = s.shape_of(values);
    agree(size, s.shape_of(mask));
    const std::size_t n = (size.rank > 0 ? size : s.sized(values)).count();
    if (s.ctx == nullptr) return {};
    storage kept;
    add_compaction(s, kept, n, values, mask);
    s.run();
    return without_gaps(s, std::move(kept));
}

FUSEL_DETAIL_API std::pair<storage, storage> compacted_runs(statement& s, node_id keys, node_id is_tail, node_id scan) {
    if (s.ctx == nullptr) return {};
    const std::size_t n = s.shape_of(keys).count();
    storage kept_keys, totals;
    add_compaction(s, totals, n, scan, no_node);
    add_compaction(s, kept_keys, n, keys, is_tail);
    s.run();
    storage first = without_gaps(s, std::move(kept_keys));
    return {std::move(first), without_gaps(s, std::move(totals))};
}

} // namespace fusel::detail
