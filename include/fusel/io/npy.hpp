#pragma once

// NumPy's files. They pass through the host in pieces. Under MPI every rank reads the file, and the first writes it.

#include <fusel/base/push_macros.inc>

#include <fusel/base/path.hpp>
#include <fusel/container/scalar.hpp>
#include <fusel/container/tensor.hpp>
#include <fusel/expr/views/composed.hpp>

#include <concepts>
#include <cstddef>
#include <filesystem>

namespace fusel {

namespace detail {

void write_npy(const std::filesystem::path& path, statement& s, node_id value);

/// A file's elements, as they lie in it.
struct npy_contents {
    storage_handle data;
    type of;
    shape size;
    bool by_columns;

    node_id as_node(statement& s, type to) const;
};

npy_contents read_npy(const std::filesystem::path& path, const context& ctx, type wanted, std::size_t rank);

template <class E>
concept savable = expression<E> && element<value_t<E>> && (tree_of<E>::traits.components == 0);

} // namespace detail

/// Writes any expression as a `.npy` file, row by row. Waits. Throws `invalid_argument` if it cannot, and then leaves
/// an earlier file whole.
template <detail::savable E>
    requires(!std::same_as<value_t<E>, bfloat16>)
void save_npy(const std::filesystem::path& path, const E& e, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    detail::statement s;
    detail::write_npy(path, s, lower(detail::borrow_tree(e), s));
}

/// Reads a `.npy` file of the target's rank. A container takes its shape, and a view must have that. The element type
/// is converted if none of its values could change. Waits. Throws `invalid_argument` or `size_mismatch`, and the target
/// then keeps its values.
template <writable_expression Target>
    requires detail::savable<Target>
void load_npy(const std::filesystem::path& path, Target&& target, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    using namespace detail;
    using value = value_t<Target>;
    const extent known = extent_of(borrow_tree(target));
    const npy_contents file = read_npy(path, context_for(target), type_of<value>, rank_of<Target>);
    try {
        target = compose<value, rank_of<Target>>([&](statement& s) { return file.as_node(s, type_of<value>); });
    } catch (const size_mismatch&) {
        fail<size_mismatch>({"cannot load ", printable(path), ": it has ", to_string(file.size),
                             " elements, and the target ", to_string(known.size)});
    }
}

} // namespace fusel

#ifndef FUSEL_COMPILED
#include <fusel/io/npy.ipp>
#endif

#include <fusel/base/pop_macros.inc>
