#pragma once

// Scans and reductions over each run of equal neighbouring keys.

#include <fusel/base/push_macros.inc>

#include <fusel/algorithm/compress.hpp>
#include <fusel/algorithm/scan.hpp>
#include <fusel/expr/functions.hpp>

#include <functional>
#include <utility>

namespace fusel {

/// As `inclusive_scan`, but it starts anew wherever a key differs from the one before.
template <vector_expression Keys, class In, class Out, class Op = std::plus<>>
    requires detail::scans_into<In, Out> && detail::operator_on<Op, value_t<Out>>
void inclusive_scan_by_key(const Keys& keys, const In& in, Out&& out, const Op& combine = {},
                           detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    detail::scan(in, out, detail::heads_of(keys), combine);
}

/// As `exclusive_scan`, and each run of equal keys begins with `start`.
template <vector_expression Keys, class In, class Out, detail::scalar_operand Start = int, class Op = std::plus<>>
    requires detail::scans_into<In, Out> && detail::assignable_to<Start, detail::tree_of<Out>> &&
             detail::operator_on<Op, value_t<Out>>
void exclusive_scan_by_key(const Keys& keys, const In& in, Out&& out, const Start& start = 0, const Op& combine = {},
                           detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    detail::scan_segments_from(in, out, detail::heads_of(keys), start, combine);
}

/// One key of each run of equal keys, and the fold of that run's values, in the values' type. The operator need only be
/// associative. Waits. Throws `size_mismatch`.
template <vector_expression Keys, vector_expression Values, detail::operator_on<value_t<Values>> Op = std::plus<>>
[[nodiscard]] std::pair<vector<value_t<Keys>>, vector<value_t<Values>>>
reduce_by_key(const Keys& keys, const Values& values, const Op& combine = {},
              detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    using namespace detail;
    using key = value_t<Keys>;
    using value = value_t<Values>;
    if constexpr (aggregate_element<key> || aggregate_element<value> || small_floating<value>) {
        vector<value> totals;
        fusel::inclusive_scan_by_key(keys, values, totals, combine);
        const auto tails = fusel::shift(heads_of(keys), 1, boundary::value(true));
        return {fusel::compress(keys, tails), fusel::compress(totals, tails)};
    } else {
        statement s;
        const node_id each = lower(borrow_tree(values), s), distinct = lower(borrow_tree(keys), s);
        if (s.sized(each) != s.sized(distinct)) fail_to_agree(s.shape_of(distinct), s.shape_of(each));
        // Each tail starts the next run with the next value, so the exclusive scan has its own run's total there.
        const auto tails = fusel::shift(keys != fusel::shift(keys, -1, boundary::clamp), 1, boundary::value(true));
        const std::int64_t next = 1;
        const node_id following = s.shift(each, &next, boundary_rule::clamp, no_node), very_first = s.view(each, {});
        const node_id scan = add_scan(s, array_op::scan, following, very_first, operator_function<value>(combine));
        auto [kept_keys, totals] = compacted_runs(s, distinct, lower(tails, s), scan);
        return {vector_over<key>(std::move(kept_keys)), vector_over<value>(std::move(totals))};
    }
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
