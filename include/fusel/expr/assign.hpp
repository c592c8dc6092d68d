#pragma once

#include <fusel/exec/whole_scatters.hpp>
#include <fusel/expr/host_scalar.hpp>
#include <fusel/expr/shared_storage.hpp>
#include <fusel/expr/tree.hpp>
#include <fusel/runtime/context.hpp>
#include <fusel/runtime/transfer.hpp>

#include <array>
#include <cstring>
#include <tuple>
#include <utility>

namespace fusel::detail {

/// A target's rank and components cover the source's, and its elements can take the source's.
template <class Source, class TargetTree>
concept assignable_to = operand<Source> && converts_to<value_t<Source>, typename TargetTree::value_type> &&
                        (TargetTree::traits | tree_of<Source>::traits).valid && !tree_of<Source>::traits.symbolic &&
                        (tree_of<Source>::traits.rank <= TargetTree::traits.rank) &&
                        (tree_of<Source>::traits.components <= TargetTree::traits.components);

template <class Tree> inline constexpr std::size_t component_count = std::max<std::size_t>(Tree::traits.components, 1);

/// Whether a tree does the same to every lane of whole vectors, which may then be taken as longer vectors of numbers.
template <class Tree>
inline constexpr bool is_lane_wise = element<typename Tree::value_type> && Tree::traits.rank == 0 && Tree::traits.weak;
template <has_lanes T, bool Writable> inline constexpr bool is_lane_wise<terminal<data_leaf<T, Writable>>> = true;
template <const builtin& Row, template <class...> class List, class... Child, long Arity>
inline constexpr bool is_lane_wise<tree<boost::proto::basic_expr<operation<Row>, List<Child...>, Arity>>> =
    (is_lane_wise<Child> && ...); // NOLINT(misc-redundant-expression)

template <class Target, class Source>
void add_store(statement& s, const Target& target, const Source& source, array_op kind = array_op::update) {
    for (s.component = 0; s.component < component_count<Target>; ++s.component) {
        const auto add_one = [&](std::size_t) {
            const node_id place = lower(target, s);
            s.add_output(s.write(kind, place, lower(source, s, s.nodes[place].of)));
        };
        if constexpr (aggregate_element<typename Target::value_type>) {
            const std::size_t first = s.outputs.size();
            for_each_scalar<typename Target::value_type>(s, add_one);
            if (kind == array_op::update) keep_scattered_elements_whole(s, first);
        } else {
            add_one(0);
        }
    }
}

/// What a compound assignment reads of its target.
template <class Target> const Target& old_value(const Target& target) {
    return target; // NOLINT(*-return-const-ref-from-parameter): the target outlives its statement
}

/// Adds `target = source` to a statement, for a target that keeps its shape.
template <class Target, class Source> void add_assignment(statement& s, const Target& target, const Source& source) {
    if constexpr (has_lanes<typename Target::value_type> && is_lane_wise<Target> && is_lane_wise<Source>) {
        shape size = shape_of(target);
        agree(size, extent_of(source).size);
        s.member = every_member;
        const node_id place = lower(target, s);
        s.store(place, lower(source, s, s.nodes[place].of));
    } else {
        add_store(s, target, source);
    }
}

template <class Target, class Source> void assign(const Target& target, const Source& source) {
    statement s;
    add_assignment(s, target, source);
    s.run();
}

/// The elements of an expression of one axis, in new storage.
template <class T, class Source> storage materialize(const Source& source) {
    statement s;
    return materialize(s, layout_of<T>, lower_scalars<T>(source, s).data());
}

/// Runs a statement whose outputs are for the host, on the default context if it has none.
inline void run_for_host(statement& s) {
    if (s.ctx != nullptr) {
        s.run();
        return;
    }
    const context fallback;
    s.join(&state_of(fallback));
    s.run();
}

template <class Tree>
using host_value = std::conditional_t<Tree::traits.components == 0, typename Tree::value_type,
                                      std::array<typename Tree::value_type, Tree::traits.components>>;

template <class Tree> void add_host_value(statement& s, const Tree& source) {
    for (s.component = 0; s.component < component_count<Tree>; ++s.component)
        for (const node_id value : lower_scalars<typename Tree::value_type>(source, s)) s.send_to_host(value);
}

template <class Tree> host_value<Tree> take_host_value(const std::uint64_t*& slot) {
    host_value<Tree> value{};
    for (std::size_t k = 0; k < component_count<Tree>; ++k)
        for (const scalar_place& place : scalars_of<typename Tree::value_type>)
            std::memcpy(reinterpret_cast<char*>(&value) + k * sizeof(typename Tree::value_type) + place.offset,
                        std::exchange(slot, slot + 2), size_of(place.of));
    return value;
}

/// Computes trees of rank 0 in one statement, and waits for them.
template <class... Tree> std::tuple<host_value<Tree>...> evaluate_trees(const Tree&... sources) {
    statement s;
    (add_host_value(s, sources), ...);
    run_for_host(s);
    const std::uint64_t* slot = s.results.begin();
    return {take_host_value<Tree>(slot)...};
}

template <class Tree> host_value<Tree> evaluate_tree(const Tree& source) { return std::get<0>(evaluate_trees(source)); }

/// The rule of a `right_side` for a container, which is a `TargetTree` in a statement.
///
/// A copy assignment goes that way too, and so learns its line, unless its source is const. Three more declarations are
/// needed for that:
///
/// - One that is never viable keeps the compiler from adding a copy assignment of its own.
/// - One takes a const container. GCC allows no conversion when it copies the members of a user's struct.
/// - The move assignment is a template. An expression converts both to a `right_side` and to a temporary container, and
///   of two such overloads C++ prefers the one that is no template.
template <class TargetTree> struct container_assignment {
    template <class Source> static constexpr bool accepts = assignable_to<Source, TargetTree>;

    template <class Container, class Source> static void assign(Container& target, const Source& source) {
        target.assign(borrow_tree(source));
    }
};

template <class Tree> struct tree_operations {
    template <class Source>
    static constexpr bool accepts = assignable_to<Source, Tree> && !std::same_as<std::remove_cvref_t<Source>, Tree>;

    template <class Source> static constexpr bool refuses = operand<Source> && !assignable_to<Source, Tree>;

    template <class Source> static void assign(const Tree& target, const Source& source) {
        detail::assign(target, borrow_tree(source));
    }

    static shape shape_of(const Tree& e) { return detail::shape_of(e); }

    static typename Tree::value_type element(const Tree& e, std::size_t i) {
        statement s;
        auto scalars = lower_scalars<typename Tree::value_type>(e, s);
        check_index(i, s.sized(scalars[0]).count());
        axis_plan one{shape::line(1)};
        one.routes[0] = {0, {static_cast<std::int64_t>(i), 1}};
        for (node_id& scalar : scalars) scalar = s.view(scalar, one);
        if constexpr (aggregate_element<typename Tree::value_type>) {
            const context used = s.ctx != nullptr ? context(share(*s.ctx)) : context();
            s.join(&state_of(used));
            typename Tree::value_type value{};
            download(materialize(s, layout_of<typename Tree::value_type>, scalars.data()), 0, &value, sizeof value);
            return value;
        } else {
            s.send_to_host(scalars[0]);
            run_for_host(s);
            const std::uint64_t* slot = s.results.begin();
            return take_host_value<Tree>(slot);
        }
    }
};

} // namespace fusel::detail

namespace fusel {

/// Computes lazy reductions, and formulas of them, in one pass. Waits, and returns a tuple of host values.
template <detail::scalar_operand... E>
    requires(sizeof...(E) > 3)
[[nodiscard]] auto evaluate(const E&... values) {
    return detail::evaluate_trees(detail::borrow_tree(values)...);
}

// No default argument can follow a pack, so the usual numbers of values have overloads that learn their line.

/// `evaluate` of one value.
template <detail::scalar_operand A> [[nodiscard]] auto evaluate(const A& a, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    return detail::evaluate_trees(detail::borrow_tree(a));
}

/// `evaluate` of two values.
template <detail::scalar_operand A, detail::scalar_operand B>
[[nodiscard]] auto evaluate(const A& a, const B& b, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    return detail::evaluate_trees(detail::borrow_tree(a), detail::borrow_tree(b));
}

/// `evaluate` of three values.
template <detail::scalar_operand A, detail::scalar_operand B, detail::scalar_operand C>
[[nodiscard]] auto evaluate(const A& a, const B& b, const C& c, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    return detail::evaluate_trees(detail::borrow_tree(a), detail::borrow_tree(b), detail::borrow_tree(c));
}

} // namespace fusel
