#pragma once

#include <fusel/container/vector.hpp>
#include <fusel/exec/compaction.hpp>
#include <fusel/expr/operators.hpp>
#include <fusel/expr/views/shift.hpp>

namespace fusel {
namespace detail {

/// Whether each key is the first of a run of equal ones.
template <class Keys> auto heads_of(const Keys& keys) {
    return element_index() == constant<0> || keys != fusel::shift(keys, -1, boundary::clamp);
}

} // namespace detail

/// The elements at which `mask` is not zero, in their order. Waits. Throws `size_mismatch`.
template <vector_expression E, vector_expression Mask>
    requires detail::real_expression<Mask>
[[nodiscard]] vector<value_t<E>> compress(const E& e, const Mask& mask) {
    using namespace detail;
    using value = value_t<E>;
    extent known;
    measure(borrow_tree(e), known);
    measure(borrow_tree(mask), known);
    if (known.size.rank == 0) shape_of(borrow_tree(e));
    if (known.ctx == nullptr) return {};
    storage kept(*known.ctx, sizeof(value), known.size.count());
    if (kept.size() > 0) {
        statement s(known.ctx, known.size);
        const value_id condition = record<bool>(borrow_tree(mask), s, {position_map});
        s.write(op::compact, {&kept, type_of<value>, position_map, condition},
                record<value>(borrow_tree(e), s, {position_map}));
        run_compaction(s, {&kept});
    }
    return vector_over<value>(std::move(kept));
}

/// The first element of each run of equal neighbours; sort first for all distinct values. Waits.
template <vector_expression E> [[nodiscard]] vector<value_t<E>> unique(const E& e) {
    return fusel::compress(e, detail::heads_of(e));
}

} // namespace fusel
