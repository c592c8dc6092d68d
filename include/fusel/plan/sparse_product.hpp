#pragma once

#include <fusel/codegen/skeleton.hpp>
#include <fusel/graph/sparse_structure.hpp>
#include <fusel/plan/assignments.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace fusel::detail {

/// All loads of a batch are issued before the first is used. Padding reads nothing of `x`, which may be infinite.
inline constexpr std::string_view sell_sum_skeleton = R"(const ${I} end = starts[(run >> shift) + 1];
    ${R} total = 0;
    for (${I} first = starts[run >> shift] + (run & ((1 << shift) - 1)); first < end; first += ${batch} << shift) {
        ${I} places[${batch}];
        ${T} factors[${batch}];
        #pragma unroll
        for (int k = 0; k < ${batch}; ++k) {
            const ${I} slot = first + (k << shift);
            places[k] = slot < end ? indices[slot] : -1;
            factors[k] = slot < end ? ${factor} : (${T})0;
        }
        #pragma unroll
        for (int k = 0; k < ${batch}; ++k) {
            const ${I} at = places[k];
            const ${T} a = factors[k];
            const ${R} b = at < 0 ? (${R})0 : ${element};
            total += ${product};
        }
    }
    return total;)";

/// A CPU's runs are never interleaved.
inline constexpr std::string_view serial_sum_skeleton = R"(${R} total = 0;
    for (long slot = starts[run], end = starts[run + 1]; slot < end; ++slot) {
        const long at = indices[slot];
        const ${T} a = ${factor};
        const ${R} b = ${element};
        total += ${product};
    }
    return total;)";

/// Adds a run in the order that the stages of a split matrix do, so that splitting changes no bit.
inline constexpr std::string_view tree_sum_skeleton = R"(${R} sums[11] = {0}, total = 0;
    const long end = starts[(run >> shift) + 1];
    for (long slot = starts[run >> shift] + (run & ((1 << shift) - 1)), count = 1; slot < end; slot += 1 << shift, ++count) {
        const ${I} at = indices[slot];
        if (at < 0) break;
        const ${T} a = ${factor};
        const ${R} b = ${element};
        sums[0] += ${product};
        for (long full = count, level = 0; full % ${piece} == 0; full /= ${piece}, ++level) {
            sums[level + 1] += sums[level];
            sums[level] = 0;
        }
    }
    for (int level = 0; level < 11; ++level) total += sums[level];
    return total;)";

/// What selects the function that adds up a run.
struct run_sum {
    type entry, result, index;
    bool weighted, has_ghosts;
    std::size_t batch; ///< 0 for the order of the reproducible mode

    [[nodiscard]] const function& find() const {
        std::uint64_t key = batch;
        for (const type t : {entry, result, index}) key = key << 8U | static_cast<std::uint64_t>(t);
        return *intern_once(key << 2U | (weighted ? 2U : 0U) | (has_ghosts ? 1U : 0U), [&] { return define(); });
    }

private:
    [[nodiscard]] FUSEL_DETAIL_COLD function define() const {
        const type factor = is_complex(entry) ? result : real_part(result);
        const std::string value =
            entry == factor ? "values[slot]" : concat({"convert_", type_name(factor), "(values[slot])"});
        const std::string product =
            is_complex(entry) ? "(${R})(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x)" : "a * b";
        const auto filled = [&](std::string_view skeleton) {
            return fill_holes(fill_holes(skeleton, {{"product", weighted ? product : "b"}}),
                              {{"I", type_name(index)},
                               {"T", type_name(factor)},
                               {"R", type_name(result)},
                               {"batch", batch},
                               {"piece", tuning::sparse_run},
                               {"factor", weighted ? value : concat({"(", type_name(factor), ")1"})},
                               {"element", has_ghosts ? "*(at < held ? x + at : ghosts + (at - held))" : "x[at]"}});
        };
        return {.name = "sparse_sum",
                .result = result,
                .parameters = {{index, true, "starts"},
                               {index, true, "indices"},
                               {entry, true, "values"},
                               {result, true, "x"},
                               {result, true, "ghosts"},
                               {index, false, "held"},
                               {index, false, "shift"},
                               {index, false, "run"}},
                .body = filled(batch == 0 ? tree_sum_skeleton : sell_sum_skeleton),
                .serial_body = filled(batch == 0 ? tree_sum_skeleton : serial_sum_skeleton)};
    }
};

inline type index_type_of(const array_layout& lists) { return integer_type(lists.element_bytes, true); }

/// The element of the running part's own list `from` that `indices` names at each position; 0 for an index of -1.
inline value_id pick(pass& s, const array_layout& from, type of, const array_layout& indices) {
    const type index = index_type_of(indices);
    const function* picker = intern_once(size_of(index) << 8U | static_cast<std::size_t>(of), [&] {
        return function{.name = "pick",
                        .result = of,
                        .parameters = {{of, true, "from"}, {index, false, "at"}},
                        .body = concat({"return at < 0 ? (", type_name(of), ")0 : from[at];"})};
    });
    s.follow(indices.offsets);
    return add_call(s.code, *picker,
                    {s.read(op::own, from, of, no_map), s.read(op::load, indices, index, position_map)}, of);
}

/// A `pick` node is only ever stored as it is.
inline value_id record_pick(recorder& r, node_id id, const frame& /*f*/) {
    const array_node& n = r.g.nodes[id];
    return pick(r.s, r.plans.arrays[r.g.nodes[n.in[0]].word], n.of, *r.plans.whole_array(n.in[1]));
}

/// The product of a sparse matrix and a vector.
class sparse_product {
public:
    /// A row is computed where it is used if each part runs just its own rows, and first otherwise.
    static value_id record(recorder& r, node_id id, const frame& f) {
        const sparse_product product(r.plans, id);
        if (f.at[0] != position_map || r.s.domain != shape::line(product.a_.rows()) || !r.s.follow(product.a_.row_cuts))
            return no_value;
        r.takes_rows = false;
        return product.row(r.s);
    }

    static void compute(planner& plans, node_id id) {
        const sparse_product product(plans, id);
        pass s(plans, shape::line(product.a_.rows()));
        s.follow(product.a_.row_cuts);
        const value_id value = product.row(s);
        const array_layout& y = plans.temporary(size_of(product.of_), product.a_.row_cuts);
        s.write(op::store, {&y, product.of_, position_map}, value);
        plan_stores(s);
        plans.keep(id, y);
    }

private:
    planner& plans_;
    node_id id_;
    const sparse_structure& a_;
    type of_;

    sparse_product(planner& plans, node_id id)
        : plans_(plans), id_(id), a_(*plans.source.patterns[place_at(plans.source.numbers_of(id)[0])]),
          of_(plans.source.nodes[id].of) {}

    [[nodiscard]] const array_layout& array(std::size_t place) const {
        return plans_.arrays[place_at(plans_.source.numbers_of(id_)[place])];
    }

    value_id row(pass& s) const {
        const array_layout& x = in_memory(plans_, plans_.source.nodes[id_].in[0], a_.column_cuts);
        const array_layout& ghosts = a_.routes.empty() ? x : fetch_ghosts(x);
        if (a_.is_split) return pick(s, sum_pieces(x, ghosts), of_, array(sparse_structure::totals_at));
        const value_id own_row = s.code.add({.kind = op::affine,
                                             .of = type::index,
                                             .in = {s.add_by_part(a_.first_rows), s.index_of(position_map),
                                                    s.code.constant(type::index, ~std::uint64_t{0})}});
        return sum_run(s, 0, x, ghosts, own_row);
    }

    [[nodiscard]] const array_layout& fetch_ghosts(const array_layout& x) const {
        const array_layout& wanted = array(sparse_structure::wanted_at);
        const std::size_t bytes = size_of(of_);
        const array_layout &outgoing = plans_.temporary(bytes, wanted.offsets),
                           &ghosts = plans_.temporary(bytes, a_.ghost_cuts);
        pass s(plans_, shape::line(wanted.size()));
        s.write(op::store, {&outgoing, of_, position_map}, pick(s, x, of_, wanted));
        plan_stores(s);
        for (const halo_route& r : a_.routes)
            plans_.send({r.from, outgoing.handle(r.from), r.first_sent * bytes},
                        {r.to, ghosts.handle(r.to), r.first_received * bytes}, r.count * bytes);
        plans_.complete();
        return ghosts;
    }

    value_id sum_run(pass& s, std::size_t level, const array_layout& items, const array_layout& ghosts,
                     value_id run) const {
        const array_layout &starts = array(sparse_structure::stages_at + 2 * level),
                           &indices = array(sparse_structure::stages_at + 2 * level + 1);
        const type index = index_type_of(indices), entry = plans_.source.nodes[plans_.source.nodes[id_].in[1]].of;
        const auto own = [&](const array_layout& data, type element) { return s.read(op::own, data, element, no_map); };
        s.effort = std::max(s.effort, a_.nonzeros / a_.rows());
        return add_call(s.code,
                        run_sum{entry, of_, index, level == 0, &ghosts != &items,
                                plans_.devices.reproducible ? 0 : a_.stages[level].batch}
                            .find(),
                        {own(starts, index), own(indices, index), own(array(sparse_structure::values_at), entry),
                         own(items, of_), own(ghosts, of_), s.add_by_part(a_.held_columns),
                         s.add_by_part(a_.stages[level].shifts), run},
                        of_);
    }

    /// The sums of all stages of a split matrix. Each stage reads only what earlier ones have written.
    [[nodiscard]] const array_layout& sum_pieces(const array_layout& x, const array_layout& ghosts) const {
        index_list counts(plans_.devices.size);
        for (const sparse_structure::stage& stage : a_.stages)
            for (std::size_t d = 0; d < counts.size(); ++d) counts[d] += stage.runs[d];
        const array_layout& sums = plans_.temporary(size_of(of_), cuts_after(counts));
        for (std::size_t d = 0; d < counts.size(); ++d) {
            auto first = static_cast<std::int64_t>(sums.offsets[d]);
            for (std::size_t level = 0; level < a_.stages.size(); first += a_.stages[level++].runs[d]) {
                pass s(plans_, shape::line(place_at(a_.stages[level].runs[d])));
                const value_id sum =
                    sum_run(s, level, level == 0 ? x : sums, level == 0 ? ghosts : sums, s.index_of(position_map));
                s.write(op::store, {&sums, of_, s.affine(position_map, {first, 1})}, sum);
                plan_on_part(s, d);
            }
        }
        return sums;
    }
};

} // namespace fusel::detail
