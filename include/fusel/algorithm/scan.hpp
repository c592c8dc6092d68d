#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/algorithm/lines.hpp>
#include <fusel/container/vector.hpp>
#include <fusel/expr/reductions.hpp>
#include <fusel/expr/traced.hpp>
#include <fusel/expr/views/composed.hpp>
#include <fusel/expr/views/member.hpp>
#include <fusel/expr/views/shift.hpp>

#include <array>
#include <functional>
#include <span>

namespace fusel {
namespace detail {

template <class In, class Out>
concept scans_into =
    vector_expression<In> && vector_expression<Out> && writable_expression<Out> && assignable_to<In, tree_of<Out>>;

/// Adds a `scan` with an optional start, or a `segmented_scan` with its heads. The source has one axis.
/// Throws `size_mismatch`, or `unsupported` if the reproducible mode cannot have it.
node_id add_scan(statement& s, array_op kind, node_id source, node_id start_or_heads, const function* combine);

/// Adds an inclusive scan of structs, which begins anew at the `heads` if there are any. Returns one member of it.
node_id add_scan_of_members(statement& s, std::span<const node_id> members, std::size_t wanted, node_id heads,
                            const function* combine);

/// Runs a scan along an axis, unless that is better taken as lines. With a `start`, it is exclusive.
bool run_scan_across(statement& s, node_id target, node_id source, std::size_t axis, node_id start,
                     const function* combine);

/// `start` is a value for an exclusive scan, the heads of the runs for a keyed one, and `nullptr` for an inclusive one.
template <class In, class Out, class Start>
void scan_trees(const In& in, const Out& out, const Start& start, const function* combine) {
    constexpr type of = type_of<typename Out::value_type>;
    constexpr bool keyed = vector_expression<Start>;
    statement s;
    const node_id target = lower(out, s), values = lower(in, s, of);
    node_id start_or_heads = no_node;
    if constexpr (is_tree<Start>) start_or_heads = lower(start, s, keyed ? type::boolean : of);

    // A scatter whose indices are made of positions has no shape of its own.
    const shape size = s.sized(s.shape_of(target).rank > 0 ? target : values);
    const array_op kind = keyed ? array_op::segmented_scan : array_op::scan;
    s.store(target, add_scan(s, kind, s.broadcast(values, size), start_or_heads, combine));
    s.run();
}

/// The scan of structs or fixed vectors `T` by the user's operator. `start` is as in `scan_trees`.
template <class T, class In, class Start> struct struct_scan_leaf {
    using value_type = T;
    static constexpr properties traits{.rank = 1};

    In in;
    Start start;
    const function* combine;
    std::size_t size;

    node_id lower(statement& s) const {
        std::array<node_id, scalar_count<T>> members = lower_scalars<T>(in, s);
        for (node_id& member : members) member = s.broadcast(member, shape::line(size));
        node_id heads = no_node;
        if constexpr (vector_expression<Start>) {
            heads = detail::lower(start, s, type::boolean);
        } else if constexpr (is_tree<Start>) {
            const std::array<node_id, scalar_count<T>> first = lower_scalars<T>(start, s);
            const std::int64_t back = -1;
            for (std::size_t k = 0; k < members.size(); ++k)
                members[k] = s.shift(members[k], &back, boundary_rule::clamp, first[k]);
        }
        return add_scan_of_members(s, members, s.chosen_member(), heads, combine);
    }
};

template <class T, class In, class Out, class Start, class Op>
void scan_structs(const In& in, const Out& out, const Start& start, const Op& combine) {
    const auto on_symbols = [&](const auto& a, const auto& b) { return to_symbols<T>(transparent(combine)(a, b)); };
    const function* traced_operator = tracing<decltype(on_symbols), T, T>::run(on_symbols).definition;
    assign(out, make_terminal(struct_scan_leaf<T, In, Start>{in, start, traced_operator, out.size()}));
}

/// An inclusive scan in place, by an operator that acts on each lane alone.
template <class T, class Heads, class Op> void scan_lanes(vector<T>& x, const Heads& heads, const Op& combine) {
    const function* each = operator_function<lane_of<T>>(combine);
    for (std::size_t k = 0; k < scalar_count<T>; ++k)
        scan_trees(member_view<lane_of<T>>(x, k), member_view<lane_of<T>>(x, k), heads, each);
}

template <class In, class Out, class Start, class Op>
void scan(const In& in, Out& out, const Start& start, const Op& combine) {
    using value = value_t<Out>;
    if constexpr (std::derived_from<Out, vector<value>>) {
        if (out.nparts() == 0 && shape_of(borrow_tree(in)).count() > 0) {
            vector<value> fresh(context_for(in), shape_of(borrow_tree(in)).count(), uninitialized);
            scan(in, fresh, start, combine);
            out = std::move(fresh);
            return;
        }
    }
    using wide = with_lanes<value, computed<lane_of<value>>>;
    if constexpr (element<value> && std::same_as<wide, value>) {
        scan_trees(borrow_tree(in), borrow_tree(out), start, operator_function<value>(combine));
    } else if constexpr (!element<lane_of<wide>> || (!element<wide> && !is_standard_functor<Op>)) {
        scan_structs<wide>(borrow_tree(in), borrow_tree(out), start, combine);
    } else {
        vector<wide> work(context_for(out), borrow_tree(out).size(), uninitialized);
        assign(as_tree(work), borrow_tree(in));
        if constexpr (scalar_operand<Start>) {
            work = fusel::shift(work, -1, boundary::value(start));
            scan_lanes(work, nullptr, combine);
        } else {
            scan_lanes(work, start, combine);
        }
        assign(borrow_tree(out), as_tree(work));
    }
}

/// An exclusive scan that begins with `start` at each head.
template <class In, class Out, class Heads, class Start, class Op>
void scan_segments_from(const In& in, Out& out, const Heads& heads, const Start& start, const Op& combine) {
    using value = value_t<Out>;
    const auto earlier = fusel::cast<value>(fusel::shift(in, -1, boundary::clamp));
    scan(fusel::where(heads, fusel::cast<value>(as_tree(start)), earlier), out, heads, combine);
}

template <class In, class Out>
concept scans_along =
    plain_array<In> && writable_expression<Out> && (rank_of<In> == rank_of<Out>) && assignable_to<In, tree_of<Out>>;

template <class Container, class E> Container container_like(const E& e) {
    const auto size = borrow_tree(e).shape();
    if constexpr (requires(Container c) { c.split(); })
        return {context_for(e), size, uninitialized};
    else
        return std::apply([&](auto... extents) { return Container(context_for(e), extents..., uninitialized); }, size);
}

/// `start` is `nullptr` for an inclusive scan.
template <class In, class Out, class Start, class Op>
void scan_along(const In& in, Out& out, axis k, const Start& start, const Op& combine) {
    using value = value_t<Out>;
    const auto source = lines_along(in, k);
    if constexpr (!is_tree<Out>)
        if (out.nparts() == 0) out = container_like<Out>(in);
    if (shape_of(borrow_tree(in)) != shape_of(borrow_tree(out)))
        fail_to_agree(shape_of(borrow_tree(out)), shape_of(borrow_tree(in)));
    if constexpr (element<value> && !small_floating<value> && rank_of<In> > 1) {
        statement s;
        const node_id target = lower(borrow_tree(out), s), given = lower(borrow_tree(in), s, type_of<value>);
        node_id first = no_node;
        if constexpr (operand<Start>) first = lower(borrow_tree(start), s, type_of<value>);
        const std::size_t along = resolve_axis(k.value, rank_of<In>);
        if (run_scan_across(s, target, given, along, first, operator_function<value>(combine))) return;
    }
    auto target = lines_along(out, k);
    const auto heads = line_heads(line_length(in, k));
    if constexpr (operand<Start>)
        scan_segments_from(source, target, heads, start, combine);
    else
        scan(source, target, heads, combine);
}

/// An array of the numbers that the kernels of a scan take as they are.
template <class E>
concept scans_lazily = plain_array<E> && element<value_t<E>> && !small_floating<value_t<E>>;

struct inclusive_scan_function {
    template <class In, class Out, class Op = std::plus<>>
        requires scans_along<In, Out> && operator_on<Op, value_t<Out>>
    void operator()(const In& in, Out&& out, axis k, const Op& combine = {}, source_line line = here()) const {
        const line_scope scope(line);
        scan_along(in, out, k, nullptr, combine);
    }

    template <class In, class Out, class Op = std::plus<>>
        requires scans_into<In, Out> && operator_on<Op, value_t<Out>>
    void operator()(const In& in, Out&& out, const Op& combine = {}, source_line line = here()) const {
        const line_scope scope(line);
        scan(in, out, nullptr, combine);
    }
};

struct exclusive_scan_function {
    template <class In, class Out, scalar_operand Start = int, class Op = std::plus<>>
        requires scans_along<In, Out> && assignable_to<Start, tree_of<Out>> && operator_on<Op, value_t<Out>>
    void operator()(const In& in, Out&& out, axis k, const Start& start = 0, const Op& combine = {},
                    source_line line = here()) const {
        const line_scope scope(line);
        scan_along(in, out, k, start, combine);
    }

    template <class In, class Out, scalar_operand Start = int, class Op = std::plus<>>
        requires scans_into<In, Out> && assignable_to<Start, tree_of<Out>> && operator_on<Op, value_t<Out>>
    void operator()(const In& in, Out&& out, const Start& start = 0, const Op& combine = {},
                    source_line line = here()) const {
        const line_scope scope(line);
        scan(in, out, borrow_tree(start), combine);
    }
};

} // namespace detail

// These are objects, so that a call with `std::plus<>` cannot find the standard library's functions.

/// `inclusive_scan(in, out[, op])`: element `i` of `out` becomes `in[0] op ... op in[i]`, in `out`'s type. The
/// operator need only be associative, and `in` may overlap `out`. Throws `size_mismatch`, though a
/// default-constructed container takes the size. With `axis(k)` after `out`, each line along it is scanned.
inline constexpr detail::inclusive_scan_function inclusive_scan{};

/// `exclusive_scan(in, out[, start[, op]])`: the same with `start op in[0] op ... op in[i - 1]`. The start is a
/// host or device scalar, and 0 if not given.
inline constexpr detail::exclusive_scan_function exclusive_scan{};

/// The inclusive sums along an axis, in a new container, of the type that `sum` has.
template <detail::plain_array E>
[[nodiscard]] auto cumulative_sum(const E& e, axis k, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    array_of<detail::accumulator_for<value_t<E>>, rank_of<E>> sums;
    inclusive_scan(e, sums, k);
    return sums;
}

/// The same of all elements, row by row.
template <detail::plain_array E>
[[nodiscard]] auto cumulative_sum(const E& e, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    vector<detail::accumulator_for<value_t<E>>> sums;
    inclusive_scan(fusel::flatten(e), sums);
    return sums;
}

/// As `cumulative_sum`, of products.
template <detail::plain_array E>
[[nodiscard]] auto cumulative_prod(const E& e, axis k, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    array_of<detail::accumulator_for<value_t<E>>, rank_of<E>> products;
    inclusive_scan(e, products, k, std::multiplies<>());
    return products;
}

template <detail::plain_array E>
[[nodiscard]] auto cumulative_prod(const E& e, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    vector<detail::accumulator_for<value_t<E>>> products;
    inclusive_scan(fusel::flatten(e), products, std::multiplies<>());
    return products;
}

namespace lazy {

/// The inclusive scan of a vector by an associative operator, as an expression, in the elements' own type.
template <vector_expression E, detail::operator_on<value_t<E>> Op = std::plus<>>
    requires detail::scans_lazily<E>
[[nodiscard]] auto inclusive_scan(const E& e, const Op& combine = {}) {
    using namespace detail;
    const auto rule = [operation = operator_function<value_t<E>>(combine)](statement& s, node_id source) {
        return add_scan(s, array_op::scan, source, no_node, operation);
    };
    return compose<value_t<E>, 1>(rule, e);
}

/// The inclusive scan of each line along an axis, as an expression. Throws `out_of_range`.
template <detail::scans_lazily E, detail::operator_on<value_t<E>> Op = std::plus<>>
[[nodiscard]] auto inclusive_scan(const E& e, axis k, const Op& combine = {}) {
    using namespace detail;
    const auto rule = [operation = operator_function<value_t<E>>(combine)](statement& s, node_id lines, node_id heads) {
        return add_scan(s, array_op::segmented_scan, lines, heads, operation);
    };
    return from_lines(compose<value_t<E>, 1>(rule, lines_along(e, k), line_heads(line_length(e, k))), e, k);
}

/// `fusel::cumulative_sum` as an expression: along an axis, or of all elements row by row.
template <detail::plain_array E, std::same_as<axis>... Axis>
    requires(sizeof...(Axis) <= 1) && detail::number_expression<E>
[[nodiscard]] auto cumulative_sum(const E& e, Axis... k) {
    const auto terms = fusel::cast<detail::accumulator_for<value_t<E>>>(e);
    if constexpr (sizeof...(Axis) == 0)
        return lazy::inclusive_scan(fusel::flatten(terms));
    else
        return lazy::inclusive_scan(terms, k...);
}

} // namespace lazy
} // namespace fusel

#ifndef FUSEL_COMPILED
#include <fusel/algorithm/scan.ipp>
#endif

#include <fusel/base/pop_macros.inc>
