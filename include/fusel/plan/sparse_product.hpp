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
    bool is_wide;      ///< it reads one `column` of a matrix
    std::size_t batch; ///< 0 for the order of the reproducible mode

    [[nodiscard]] const function& find() const {
        std::uint64_t key = batch;
        for (const type t : {entry, result, index}) key = key << 8U | static_cast<std::uint64_t>(t);
        return *intern_once(key << 3U | (is_wide ? 4U : 0U) | (weighted ? 2U : 0U) | (has_ghosts ? 1U : 0U),
                            [&] { return define(); });
    }

private:
    [[nodiscard]] FUSEL_DETAIL_COLD function define() const {
        const type factor = is_complex(entry) ? result : real_part(result);
        const std::string value =
            entry == factor ? "values[slot]" : concat({"convert_", type_name(factor), "(values[slot])"});
        const std::string product =
            is_complex(entry) ? "(${R})(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x)" : "a * b";
        const auto filled = [&](std::string_view skeleton) {
            return fill_holes(
                fill_holes(skeleton, {{"product", weighted ? product : "b"}}),
                {{"I", type_name(index)},
                 {"T", type_name(factor)},
                 {"R", type_name(result)},
                 {"batch", batch},
                 {"piece", tuning::sparse_run},
                 {"factor", weighted ? value : concat({"(", type_name(factor), ")1"})},
                 {"element", !is_wide     ? has_ghosts ? "*(at < held ? x + at : ghosts + (at - held))" : "x[at]"
                             : has_ghosts ? "(at < held ? x + at * width : ghosts + (at - held) * width)[column]"
                                          : "x[at * width + column]"}});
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
                               {index, false, "run"},
                               {type::i64, false, "width"},
                               {type::i64, false, "column"}},
                .body = filled(batch == 0 ? tree_sum_skeleton : sell_sum_skeleton),
                .serial_body = filled(batch == 0 ? tree_sum_skeleton : serial_sum_skeleton)};
    }
};

inline type index_type_of(const array_layout& lists) { return integer_type(lists.element_bytes, true); }

/// The element of the running part's own list `from` that `indices` names at each position; 0 for an index of -1.
/// Its elements may be rows of `width` numbers, of which it takes one `column`.
inline value_id pick(pass& s, const array_layout& from, type of, const array_layout& indices, value_id width,
                     value_id column) {
    const type index = index_type_of(indices);
    const function* picker = intern_once(size_of(index) << 8U | static_cast<std::size_t>(of), [&] {
        return function{.name = "pick",
                        .result = of,
                        .parameters = {{of, true, "from"},
                                       {index, false, "at"},
                                       {type::i64, false, "width"},
                                       {type::i64, false, "column"}},
                        .body = concat({"return at < 0 ? (", type_name(of), ")0 : from[at * width + column];"})};
    });
    s.follow(indices.offsets);
    return add_call(s.code, *picker,
                    {s.read(op::own, from, of, no_map), s.read(op::load, indices, index, position_map), width, column},
                    of);
}

/// The product of a sparse matrix and a vector, or a dense matrix that lies in memory row by row.
class sparse_product {
public:
    /// A row is computed where it is used if each part runs just its own rows, and first otherwise.
    static value_id record(recorder& r, node_id id, const frame& f) {
        const sparse_product product(r.plans, id);
        if (f.at[0] != position_map || r.s.domain != product.over(product.a_.rows()) ||
            !r.s.follow(product.a_.row_cuts))
            return no_value;
        r.takes_rows = false;
        return product.row(r.s, f.at[1]);
    }

    static void compute(planner& plans, node_id id) {
        const sparse_product product(plans, id);
        pass s(plans, product.over(product.a_.rows()));
        s.follow(product.a_.row_cuts);
        const value_id value = product.row(s, s.pass_coordinates()[1]);
        const array_layout& y = product.temporary(product.a_.row_cuts);
        product.store(s, y, value);
        plan_stores(s);
        plans.keep(id, y, dense_strides(s.size));
    }

private:
    planner& plans_;
    node_id id_;
    const sparse_structure& a_;
    type of_;
    bool is_wide_ = plans_.source.shape_of(id_).rank == 2;
    std::size_t width_ = is_wide_ ? plans_.source.shape_of(id_).extents[1] : 1;

    sparse_product(planner& plans, node_id id)
        : plans_(plans), id_(id), a_(*plans.source.patterns[place_at(plans.source.numbers_of(id)[0])]),
          of_(plans.source.nodes[id].of) {}

    [[nodiscard]] const array_layout& array(std::size_t place) const {
        return plans_.arrays[place_at(plans_.source.numbers_of(id_)[place])];
    }

    [[nodiscard]] shape over(std::size_t rows) const { return is_wide_ ? shape{2, {rows, width_}} : shape::line(rows); }

    [[nodiscard]] std::vector<std::size_t> in_elements(std::span<const std::size_t> rows) const {
        std::vector<std::size_t> cuts(rows.begin(), rows.end());
        for (std::size_t& cut : cuts) cut *= width_;
        return cuts;
    }

    [[nodiscard]] const array_layout& temporary(std::span<const std::size_t> rows) const {
        return plans_.temporary(size_of(of_), in_elements(rows));
    }

    void store(pass& s, const array_layout& target, value_id value, std::size_t first_row = 0) const {
        strides layout = dense_strides(s.size);
        layout.offset = as_index(first_row * width_);
        s.write(op::store, {&target, of_, s.strided(s.pass_coordinates(), s.size.rank, layout)}, value);
    }

    value_id width(pass& s) const {
        return is_wide_ ? s.add_parameter(type::i64, width_) : s.code.constant(type::i64, 1);
    }
    value_id column(pass& s, map_id at) const { return is_wide_ ? s.index_of(at) : s.code.constant(type::i64, 0); }

    value_id row(pass& s, map_id across) const {
        const array_layout& x = in_memory(plans_, plans_.source.nodes[id_].in[0], in_elements(a_.column_cuts));
        const array_layout& ghosts = a_.routes.empty() ? x : fetch_ghosts(x);
        if (a_.is_split)
            return pick(s, sum_pieces(x, ghosts), of_, array(sparse_structure::totals_at), width(s), column(s, across));
        const value_id own_row = s.code.add({.kind = op::affine,
                                             .of = type::index,
                                             .in = {s.add_by_part(a_.first_rows), s.index_of(position_map),
                                                    s.code.constant(type::index, ~std::uint64_t{0})}});
        return sum_run(s, 0, x, ghosts, own_row, across);
    }

    [[nodiscard]] const array_layout& fetch_ghosts(const array_layout& x) const {
        const array_layout& wanted = array(sparse_structure::wanted_at);
        const std::size_t bytes = size_of(of_) * width_;
        const array_layout &outgoing = temporary(wanted.offsets), &ghosts = temporary(a_.ghost_cuts);
        pass s(plans_, over(wanted.size()));
        store(s, outgoing, pick(s, x, of_, wanted, width(s), column(s, s.pass_coordinates()[1])));
        plan_stores(s);
        for (const halo_route& r : a_.routes)
            plans_.send({r.from, outgoing.handle(r.from), r.first_sent * bytes},
                        {r.to, ghosts.handle(r.to), r.first_received * bytes}, r.count * bytes);
        plans_.complete();
        return ghosts;
    }

    value_id sum_run(pass& s, std::size_t level, const array_layout& items, const array_layout& ghosts, value_id run,
                     map_id across) const {
        const array_layout &starts = array(sparse_structure::stages_at + 2 * level),
                           &indices = array(sparse_structure::stages_at + 2 * level + 1);
        const type index = index_type_of(indices), entry = plans_.source.nodes[plans_.source.nodes[id_].in[1]].of;
        const auto own = [&](const array_layout& data, type element) { return s.read(op::own, data, element, no_map); };
        s.effort = std::max(s.effort, a_.nonzeros / a_.rows());
        return add_call(s.code,
                        run_sum{entry, of_, index, level == 0, &ghosts != &items, is_wide_,
                                plans_.devices.reproducible ? 0 : a_.stages[level].batch}
                            .find(),
                        {own(starts, index), own(indices, index), own(array(sparse_structure::values_at), entry),
                         own(items, of_), own(ghosts, of_), s.add_by_part(a_.held_columns),
                         s.add_by_part(a_.stages[level].shifts), run, width(s), column(s, across)},
                        of_);
    }

    /// The sums of all stages of a split matrix. Each stage reads only what earlier ones have written.
    [[nodiscard]] const array_layout& sum_pieces(const array_layout& x, const array_layout& ghosts) const {
        index_list counts(plans_.devices.size);
        for (const sparse_structure::stage& stage : a_.stages)
            for (std::size_t d = 0; d < counts.size(); ++d) counts[d] += stage.runs[d];
        const std::vector<std::size_t> cuts = cuts_after(counts);
        const array_layout& sums = temporary(cuts);
        for (std::size_t d = 0; d < counts.size(); ++d) {
            for (std::size_t level = 0, first = cuts[d]; level < a_.stages.size();
                 first += place_at(a_.stages[level++].runs[d])) {
                pass s(plans_, over(place_at(a_.stages[level].runs[d])));
                store(s, sums,
                      sum_run(s, level, level == 0 ? x : sums, level == 0 ? ghosts : sums, s.index_of(position_map),
                              s.pass_coordinates()[1]),
                      first);
                plan_on_part(s, d);
            }
        }
        return sums;
    }
};

} // namespace fusel::detail
