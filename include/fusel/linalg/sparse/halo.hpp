#pragma once

#include <fusel/linalg/sparse/part_lists.hpp>
#include <fusel/runtime/exchange.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace fusel::detail {

/// Numbers columns as a part that holds `held` of the vector reads them: its own from 0, and then its ghosts, the
/// elements of other parts that they name. Returns the ghosts' columns, which rise.
inline index_list localize_columns(std::span<std::int64_t> columns, interval held) {
    const auto is_own = [&](std::int64_t column) { return held.covers({column, column + 1}); };
    index_list ghosts;
    for (const std::int64_t column : columns)
        if (!is_own(column)) ghosts.push_back(column);
    std::sort(ghosts.begin(), ghosts.end());
    ghosts.erase(std::unique(ghosts.begin(), ghosts.end()), ghosts.end());
    for (std::int64_t& column : columns)
        column = is_own(column)
                     ? column - held.begin
                     : held.size() + (std::lower_bound(ghosts.begin(), ghosts.end(), column) - ghosts.begin());
    return ghosts;
}

/// Finds the routes by which each part gets its ghosts of a vector: `ghosts[d]` are the columns that part `d` lacks,
/// and each process knows its own. Returns the elements that each part sends, by their places in it.
inline storage find_routes(context_state& ctx, sparse_structure& a, type index, const std::vector<index_list>& ghosts) {
    const std::vector<std::size_t>& cuts = a.column_cuts;
    const std::size_t parts = ctx.size();
    index_list counts(parts * parts), received(parts), sent(parts);
    std::vector<index_list> requests = ghosts;
    for (std::size_t to = 0; to < parts; ++to) {
        std::size_t from = 0;
        for (std::int64_t& column : requests[to]) {
            while (cuts[from + 1] <= place_at(column)) ++from;
            column -= static_cast<std::int64_t>(cuts[from]);
            ++counts[to * parts + from];
        }
    }
    ctx.add_up(counts);
    for (std::size_t k = 0; k < counts.size(); ++k) {
        const std::size_t to = k / parts, from = k % parts;
        if (counts[k] > 0)
            a.routes.push_back({from, to, place_at(sent[from]), place_at(received[to]), place_at(counts[k])});
        sent[from] += counts[k];
        received[to] += counts[k];
    }
    a.ghost_cuts = cuts_after(received);

    // Each request travels once, against the way that the elements will take.
    const storage asked = upload_lists(ctx, index, received, [&](std::size_t d) -> auto& { return requests[d]; });
    storage wanted = make_cut(ctx, size_of(index), cuts_after(sent));
    exchange traffic(ctx);
    for (const halo_route& r : a.routes)
        traffic.send({r.to, asked.handle(r.to), r.first_received * size_of(index)},
                     {r.from, wanted.handle(r.from), r.first_sent * size_of(index)}, {r.count * size_of(index)});
    traffic.complete();
    return wanted;
}

} // namespace fusel::detail
