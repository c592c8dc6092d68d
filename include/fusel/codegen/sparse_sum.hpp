#pragma once

// The OpenCL C function that adds up one *run* of a sparse matrix: a row, or a section of a long row.

#include <fusel/codegen/skeleton.hpp>
#include <fusel/codegen/spelling.hpp>
#include <fusel/codegen/tuning.hpp>
#include <fusel/ir/function.hpp>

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
        for (long full = count, level = 0; full % ${run_length} == 0; full /= ${run_length}, ++level) {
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
        for (const bool flag : {is_wide, weighted, has_ghosts}) key = key << 1U | (flag ? 1U : 0U);
        return *intern_once(key, [&] { return define(); });
    }

private:
    /// The OpenCL C for the element in the matrix's column `at`. The ghosts are numbered after the part's own.
    [[nodiscard]] const char* element_of_x() const {
        if (!is_wide) return has_ghosts ? "*(at < held ? x + at : ghosts + (at - held))" : "x[at]";
        return has_ghosts ? "(at < held ? x + at * width : ghosts + (at - held) * width)[column]"
                          : "x[at * width + column]";
    }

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
                               {"run_length", tuning::sparse_run},
                               {"factor", weighted ? value : concat({"(", type_name(factor), ")1"})},
                               {"element", element_of_x()}});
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

} // namespace fusel::detail
