#pragma once

#include <fusel/linalg/sparse/part_lists.hpp>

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

/// The plan by which each part gets its ghosts of a vector.
class halo {
public:
    halo() = default;

    /// `ghosts[d]` are the columns that part `d` lacks of a vector that is cut at `cuts`; each process knows its own.
    halo(context_state& ctx, type index, const std::vector<index_list>& ghosts, const std::vector<std::size_t>& cuts) {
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
                routes_.push_back({from, to, place_at(sent[from]), place_at(received[to]), place_at(counts[k])});
            sent[from] += counts[k];
            received[to] += counts[k];
        }
        ghost_cuts_ = cuts_after(received);

        // Each request travels once, against the way that the elements will take.
        const storage asked = upload_lists(ctx, index, received, [&](std::size_t d) -> auto& { return requests[d]; });
        wanted_ = make_lists(ctx, size_of(index), cuts_after(sent));
        exchange traffic(ctx);
        for (const route& r : routes_) traffic.send(r.arrival(asked), r.departure(wanted_), r.count * size_of(index));
        traffic.complete();
    }

    [[nodiscard]] bool empty() const { return routes_.empty(); }

    /// Each part's ghosts of `x`.
    [[nodiscard]] storage fetch(const storage& x, type of) const {
        const storage outgoing = pick_all(x, of, wanted_);
        storage ghosts(*x.ctx, size_of(of), ghost_cuts_);
        exchange traffic(*x.ctx);
        for (const route& r : routes_) traffic.send(r.departure(outgoing), r.arrival(ghosts), r.count * size_of(of));
        traffic.complete();
        return ghosts;
    }

private:
    struct route {
        std::size_t from, to, first_sent, first_received, count;

        [[nodiscard]] address departure(const storage& data) const {
            return {from, data.handle(from), first_sent * data.element_bytes};
        }
        [[nodiscard]] address arrival(const storage& data) const {
            return {to, data.handle(to), first_received * data.element_bytes};
        }
    };

    std::vector<route> routes_;
    std::vector<std::size_t> ghost_cuts_;
    storage wanted_; // the elements that each part sends, by their places in it
};

} // namespace fusel::detail
