#pragma once

#include <fusel/expr/views/composed.hpp>
#include <fusel/graph/node_walk.hpp>
#include <fusel/graph/places.hpp>
#include <fusel/plan/memory_order.hpp>
#include <fusel/runtime/context_state.hpp>

#include <array>
#include <bit>
#include <cstddef>
#include <list>

namespace fusel::detail {

/// A scan along an axis on which neighbours are far apart in memory. The lanes then lie along the other axes: one
/// statement adds up chunks of a few indices, their totals are scanned, and another runs through each chunk.
class scan_across {
public:
    scan_across(statement& s, std::size_t axis, const function* combine) : s_(s), axis_(axis), combine_(combine) {}

    [[nodiscard]] bool suits(node_id target) const {
        const bool is_large = s_.shape_of(target).count() >= least_size;
        if (!is_large || is_scatter(s_, target)) return false;
        return memory_walks(s_).of(target).steps[axis_] >= least_step;
    }

    /// The source is read twice, and after parts of the target are written.
    void run(node_id target, node_id source) {
        if (source != target && needs_storing(source, s_.array_of(root_of(s_, target)).array)) {
            store(target, source);
            source = target;
        }
        scan(target, source);
    }

private:
    static constexpr std::size_t chunk = 16, least_size = 4096;
    static constexpr double least_step = 4; // between neighbours along the axis

    statement& s_;
    std::size_t axis_;
    const function* combine_;
    std::list<storage> temporaries_;

    [[nodiscard]] bool needs_storing(node_id source, std::size_t array) const {
        node_walk walk(s_);
        walk.reach(source);
        for (node_id id = walk.next_needed(); id != no_node; id = walk.next_needed()) {
            const array_op kind = s_.nodes[id].kind;
            if (is_costly(kind) || is_write(kind)) return true;
            if (!names_array(kind)) continue;
            const std::size_t read = s_.array_of(id).array;
            if (read == array || s_.arrays[read]->wrapped || s_.arrays[array]->wrapped) return true;
        }
        return false;
    }

    node_id combined(node_id a, node_id b) {
        return s_.call(combine_, 0, s_.nodes[a].of, s_.argument(b, s_.argument(a, no_node)));
    }

    /// The view of `count` indices along the axis, from `first` on and a chunk apart.
    node_id indices(node_id of, std::size_t first, std::size_t count) {
        return along_axis(s_, of, axis_,
                          {static_cast<std::int64_t>(first), count > 1 ? static_cast<std::int64_t>(chunk) : 1}, count);
    }

    void flush() {
        s_.run();
        s_.outputs.resize(0);
    }

    void store(node_id target, node_id value) {
        s_.store(target, value);
        flush();
    }

    node_id temporary_like(node_id model) {
        const shape size = fixed_shape(s_, model);
        const type of = s_.nodes[model].of;
        return s_.reshape(s_.elements(temporaries_.emplace_back(make_line(*s_.ctx, size_of(of), size.count())), of),
                          size);
    }

    /// The first element of each chunk, after all earlier chunks.
    node_id carried(node_id source, std::size_t chunks) {
        const node_id first = indices(source, 0, chunks);
        if (chunks == 1) return first;
        node_id total = first;
        for (std::size_t k = 1; k < chunk; ++k) total = combined(total, indices(source, k, chunks));
        const node_id totals = temporary_like(total), sums = temporary_like(total);
        store(totals, total);
        scan(sums, totals);
        std::array<std::int64_t, max_rank> back{};
        back[axis_] = -1;
        const node_id is_later = s_.convert(s_.position(axis_, fixed_shape(s_, first)), type::boolean);
        return s_.apply(interned<choose>(), s_.nodes[first].of, is_later,
                        combined(s_.shift(sums, back.data(), boundary_rule::clamp, no_node), first), first);
    }

    void scan(node_id target, node_id source) {
        const std::size_t length = s_.shape_of(target).extents[axis_], chunks = length / chunk;
        if (chunks > 0) scan_chunks(target, source, chunks);
        scan_rest(target, source, chunks * chunk, length);
    }

    /// One statement runs through all whole chunks at once.
    void scan_chunks(node_id target, node_id source, std::size_t chunks) {
        node_id running = carried(source, chunks);
        for (std::size_t k = 0; k < chunk; ++k) {
            if (k > 0) running = combined(running, indices(source, k, chunks));
            s_.store(indices(target, k, chunks), running);
        }
        flush();
    }

    /// Scans the indices from `first` to before `length`, with a statement for each bit of their number.
    void scan_rest(node_id target, node_id source, std::size_t first, std::size_t length) {
        while (first < length) {
            const std::size_t end = first + std::bit_floor(length - first);
            node_id running = first > 0 ? indices(target, first - 1, 1) : no_node;
            for (std::size_t k = first; k < end; ++k) {
                const node_id next = indices(source, k, 1);
                running = k > 0 ? combined(running, next) : next;
                s_.store(indices(target, k, 1), running);
            }
            flush();
            first = end;
        }
    }
};

} // namespace fusel::detail
