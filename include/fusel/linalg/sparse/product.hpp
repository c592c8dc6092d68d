#pragma once

#include <fusel/codegen/skeleton.hpp>
#include <fusel/linalg/sparse/pattern.hpp>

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

/// What selects the function that adds up a run.
struct run_sum {
    type entry, result, index;
    bool weighted, has_ghosts;
    std::size_t batch;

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
                .body = filled(sell_sum_skeleton),
                .serial_body = filled(serial_sum_skeleton)};
    }
};

/// The product of a sparse matrix and a vector that is cut as its columns are.
struct sparse_product {
    static constexpr std::size_t serials = 3;

    const storage &values, &x;
    type entry, of;
    std::uint64_t serial; ///< the first of `serials`, for what runs first

    /// Row `at`. It is computed where it is used if each part runs just its own rows, and first otherwise.
    value_id record(statement& s, map_id at) const {
        const sparse_pattern& a = *values.pattern;
        if (at != position_map || s.domain != shape::line(a.rows()) || !s.follow(a.row_cuts))
            return s.read(op::load, s.once(serial, [&] { return compute(); }), of, at, false);

        const storage& ghosts =
            a.neighbours.empty() ? x : s.once(serial + 1, [&] { return a.neighbours.fetch(x, of); });
        if (a.is_split) return record_pick(s, s.once(serial + 2, [&] { return sum_pieces(ghosts); }), of, a.totals);
        const value_id row = s.code.add({.kind = op::affine,
                                         .of = type::index,
                                         .in = {s.add_by_part(a.first_rows), s.index_of(position_map),
                                                s.code.constant(type::index, ~std::uint64_t{0})}});
        return record_run(s, 0, x, ghosts, row);
    }

private:
    [[nodiscard]] storage compute() const {
        storage y(*values.ctx, size_of(of), values.pattern->row_cuts);
        statement s(values.ctx.get(), shape::line(y.size()));
        s.write(op::store, {&y, of, position_map}, record(s, position_map));
        run(s);
        return y;
    }

    value_id record_run(statement& s, std::size_t level, const storage& items, const storage& ghosts,
                        value_id run) const {
        const sparse_pattern& a = *values.pattern;
        const device_stage& stage = a.stages[level];
        const type index = index_type_of(stage.indices);
        const auto own = [&](const storage& data, type element) {
            return s.read(op::own, data, element, no_map, false);
        };
        s.effort = std::max(s.effort, a.nonzeros / a.rows());
        return add_call(s.code, run_sum{entry, of, index, level == 0, &ghosts != &items, stage.batch}.find(),
                        {own(stage.starts, index), own(stage.indices, index), own(values, entry), own(items, of),
                         own(ghosts, of), s.add_by_part(a.held_columns), s.add_by_part(stage.shifts), run},
                        of);
    }

    /// The sums of all stages of a split matrix. Each stage reads only what earlier ones have written.
    [[nodiscard]] storage sum_pieces(const storage& ghosts) const {
        const std::vector<device_stage>& stages = values.pattern->stages;
        context_state& ctx = *values.ctx;
        index_list counts(ctx.size());
        for (const device_stage& stage : stages)
            for (std::size_t d = 0; d < ctx.size(); ++d) counts[d] += stage.runs[d];
        storage sums(ctx, size_of(of), cuts_after(counts));
        for (std::size_t d = 0; d < ctx.size(); ++d) {
            if (!ctx.is_here(d)) continue;
            auto first = static_cast<std::int64_t>(sums.offsets[d]);
            for (std::size_t level = 0; level < stages.size(); first += stages[level++].runs[d]) {
                statement s(&ctx, shape::line(place_at(stages[level].runs[d])));
                const value_id sum =
                    record_run(s, level, level == 0 ? x : sums, level == 0 ? ghosts : sums, s.index_of(position_map));
                s.write(op::store, {&sums, of, s.affine(position_map, {first, 1})}, sum);
                run_on_part(s, d);
            }
        }
        return sums;
    }
};

} // namespace fusel::detail
