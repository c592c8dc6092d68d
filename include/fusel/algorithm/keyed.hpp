#pragma once

// Scans and reductions over each run of equal neighbouring keys.

#include <fusel/algorithm/compress.hpp>
#include <fusel/algorithm/scan.hpp>
#include <fusel/expr/functions.hpp>

#include <functional>
#include <utility>

namespace fusel {

/// As `inclusive_scan`, but it starts anew wherever a key differs from the one before.
template <vector_expression Keys, class In, class Out, class Op = std::plus<>>
    requires detail::scans_into<In, Out> && detail::operator_on<Op, value_t<Out>>
void inclusive_scan_by_key(const Keys& keys, const In& in, Out&& out, const Op& combine = {}) {
    detail::scan(in, out, detail::heads_of(keys), combine);
}

/// As `exclusive_scan`, and each run of equal keys begins with `start`.
template <vector_expression Keys, class In, class Out, detail::scalar_operand Start = int, class Op = std::plus<>>
    requires detail::scans_into<In, Out> && detail::assignable_to<Start, detail::tree_of<Out>> &&
             detail::operator_on<Op, value_t<Out>>
void exclusive_scan_by_key(const Keys& keys, const In& in, Out&& out, const Start& start = 0, const Op& combine = {}) {
    using value = value_t<Out>;
    const auto heads = detail::heads_of(keys);
    const auto earlier = fusel::cast<value>(fusel::shift(in, -1, boundary::clamp));
    detail::scan(fusel::where(heads, fusel::cast<value>(detail::as_tree(start)), earlier), out, heads, combine);
}

/// One key of each run of equal keys, and the fold of that run's values, in the values' type. The operator need only be
/// associative. Waits. Throws `size_mismatch`.
template <vector_expression Keys, vector_expression Values, detail::operator_on<value_t<Values>> Op = std::plus<>>
[[nodiscard]] std::pair<vector<value_t<Keys>>, vector<value_t<Values>>>
reduce_by_key(const Keys& keys, const Values& values, const Op& combine = {}) {
    using namespace detail;
    using key = value_t<Keys>;
    using value = value_t<Values>;
    extent known;
    const std::size_t n = shape_within(borrow_tree(keys), known).count();
    const auto tails = fusel::shift(keys != fusel::shift(keys, -1, boundary::clamp), 1, boundary::value(true));
    measure(tails, known);
    agree(known.size, shape_within(borrow_tree(values), known));
    if (known.ctx == nullptr) return {};
    storage distinct(*known.ctx, sizeof(key), n), totals(*known.ctx, sizeof(value), n);
    if (n > 0) {
        statement s(known.ctx, known.size);
        // Each tail starts the next run with the next value, so the exclusive scan has its own run's total there.
        const frame f(position_map);
        const value_id tail = record<bool>(tails, s, f), first = record<value>(borrow_tree(values), s, {s.fixed(0)});
        const value_id next = record<value>(fusel::shift(values, 1, boundary::clamp), s, f);
        s.write(op::scan, {&totals, type_of<value>, position_map, first}, next).definition =
            operator_function<value>(combine);
        s.write(op::compact, {&distinct, type_of<key>, position_map, tail}, record<key>(borrow_tree(keys), s, f));
        run_compaction(s, {&distinct, &totals});
    }
    return {vector_over<key>(std::move(distinct)), vector_over<value>(std::move(totals))};
}

} // namespace fusel
