#pragma once

#include <fusel/exec/run.hpp>
#include <fusel/expr/host_scalar.hpp>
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

template <class Target, class Source>
void add_store(statement& s, const Target& target, const Source& source, op kind = op::store) {
    constexpr bool single = Target::traits.rank == 0;
    for (std::size_t k = 0; k < component_count<Target>; ++k) {
        const frame f = single ? frame(no_map, k) : frame(s, k);
        const value_id value = record<typename Target::value_type>(source, s, f);
        s.write(single ? op::result : kind, leaf_in(target).locate(s, f), value);
    }
}

/// `target = source`, for a target that keeps its shape.
template <class Target, class Source> void assign(const Target& target, const Source& source, op kind = op::store) {
    extent known;
    measure(target, known);
    measure(source, known);
    if (Target::traits.rank > 0 && known.size.count() == 0) return;
    statement s(known.ctx, known.size, known.is_reversed());
    add_store(s, target, source, kind);
    run(s);
}

/// Fills new storage with one component of an expression that has as many elements, or takes any number.
template <class T, class Source> storage materialize(const Source& source, storage result, std::size_t component = 0) {
    if (result.size() == 0) return result;
    statement s(result.ctx.get(), shape::line(result.size()));
    s.write(op::store, {&result, type_of<T>, position_map}, record<T>(source, s, {position_map, component}));
    run(s);
    return result;
}

/// The elements of an expression, in new storage.
template <class T, class Source> storage materialize(const Source& source) {
    extent known;
    const shape size = shape_within(source, known);
    return known.ctx == nullptr ? storage() : materialize<T>(source, make_line(*known.ctx, sizeof(T), size.count()));
}

/// A statement whose results go to the host, side by side in one buffer.
class host_statement {
public:
    static constexpr std::size_t slot_bytes = size_of(type::c64);

    host_statement(context_state* ctx, std::size_t slots)
        : results_(allocate(ctx, slots)), s_(results_.ctx.get(), {}) {}

    template <class Source> void add(const Source& source) {
        using value = typename Source::value_type;
        for (std::size_t k = 0; k < component_count<Source>; ++k)
            add(type_of<value>, record<value>(source, s_, {no_map, k}));
    }

    void run_into(void* slots) {
        run(s_);
        download(results_, 0, slots, results_.bytes());
    }

private:
    storage results_;
    statement s_;

    static storage allocate(context_state* ctx, std::size_t slots) {
        if (ctx != nullptr) return storage::on_part(*ctx, ctx->lead, slot_bytes, slots);
        return allocate(&state_of(context()), slots);
    }

    void add(type of, value_id value) {
        const auto index = static_cast<std::int64_t>(s_.code.outputs.size() * slot_bytes / size_of(of));
        s_.write(op::result, {&results_, of, index == 0 ? no_map : s_.fixed(index)}, value);
    }
};

template <class Tree>
using host_value = std::conditional_t<Tree::traits.components == 0, typename Tree::value_type,
                                      std::array<typename Tree::value_type, Tree::traits.components>>;

template <class Tree> host_value<Tree> take_host_value(const std::byte*& slot) {
    std::array<typename Tree::value_type, component_count<Tree>> values{};
    for (auto& value : values)
        std::memcpy(static_cast<void*>(&value), std::exchange(slot, slot + host_statement::slot_bytes), sizeof value);
    if constexpr (Tree::traits.components == 0)
        return values[0];
    else
        return values;
}

/// Computes trees of rank 0 in one statement, and waits for them.
template <class... Tree> std::tuple<host_value<Tree>...> evaluate_trees(const Tree&... sources) {
    constexpr std::size_t slots = (component_count<Tree> + ...);
    extent known;
    (measure(sources, known), ...);
    host_statement s(known.ctx, slots);
    (s.add(sources), ...);
    std::array<std::byte, slots * host_statement::slot_bytes> bytes{};
    s.run_into(bytes.data());
    const std::byte* slot = bytes.data();
    return {take_host_value<Tree>(slot)...};
}

template <class Tree> host_value<Tree> evaluate_tree(const Tree& source) { return std::get<0>(evaluate_trees(source)); }

inline void check_index(std::size_t i, std::size_t size) {
    if (i >= size) fail<out_of_range>({"index ", static_cast<std::ptrdiff_t>(i), " is outside a size of ", size});
}

template <class Tree> struct tree_operations {
    template <class Source>
    static constexpr bool accepts = assignable_to<Source, Tree> && !std::same_as<std::remove_cvref_t<Source>, Tree>;

    template <class Source> static constexpr bool refuses = operand<Source> && !assignable_to<Source, Tree>;

    template <class Source> static void assign(const Tree& target, const Source& source) {
        detail::assign(target, borrow_tree(source));
    }

    static shape shape_of(const Tree& e) { return detail::shape_of(e); }

    static typename Tree::value_type element(const Tree& e, std::size_t i) {
        using value = typename Tree::value_type;
        extent known;
        check_index(i, shape_within(e, known).count());
        const storage result = storage::on_part(*known.ctx, known.ctx->lead, sizeof(value), 1);
        statement s(known.ctx, shape::line(1));
        const map_id at = s.affine(position_map, {static_cast<std::int64_t>(i), 1});
        s.write(op::store, {&result, type_of<value>, position_map}, record<value>(e, s, {at}));
        run(s);
        value x{};
        download(result, 0, &x, sizeof x);
        return x;
    }
};

} // namespace fusel::detail

namespace fusel {

/// Computes lazy reductions, and formulas of them, in one pass. Waits, and returns a tuple of host values.
template <detail::scalar_operand... E>
    requires(sizeof...(E) > 0)
[[nodiscard]] auto evaluate(const E&... values) {
    return detail::evaluate_trees(detail::borrow_tree(values)...);
}

} // namespace fusel
