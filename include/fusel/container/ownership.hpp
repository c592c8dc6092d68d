#pragma once

#include <fusel/expr/assign.hpp>
#include <fusel/expr/shared_storage.hpp>
#include <fusel/runtime/grid_storage.hpp>
#include <fusel/runtime/transfer.hpp>

#include <algorithm>
#include <array>
#include <utility>

namespace fusel::detail {

/// New storage, with the same flags, that is to replace `old`. Wrapped buffers are never replaced.
storage successor_of(const storage& old, context_state& ctx, std::size_t element, std::size_t n);

/// The same for a matrix.
storage successor_of(const storage& old, context_state& ctx, std::size_t element, const shape& size, bool by_columns);

/// Runs `targets[k] = values[k]`, for vectors that take the size of the values, and their context if they have none.
/// The old data stays in place until the statement, which may read it or fail, has run.
void take_elements(statement& s, variable* const* targets, const node_id* values, std::size_t count);

/// The same for a matrix.
void take_lines(statement& s, variable& target, node_id value, bool by_columns);

template <class T, std::size_t N, class Source>
void assign_variables(const std::array<variable*, N>& targets, const Source& source) {
    statement s;
    for (const variable* target : targets) s.join(target->data().ctx.get());
    std::array<node_id, N> values{};
    for (s.component = 0; s.component < N; ++s.component) values[s.component] = lower(source, s, type_of<T>);
    take_elements(s, targets.data(), values.data(), N);
}

/// The default context, for data that has none.
context context_of(const storage& data);

/// A copy with the same partition, and the same flags but for those that restrict access.
storage duplicate(const storage& data);

/// `target = source`, for elements that are only stored.
void assign_bytes(variable& target, const storage& source, std::size_t element);

/// Storage of `n` elements with the front of `old`, and then the element at `value`.
storage resized(const storage& old, std::size_t element, std::size_t n, const void* value);

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/container/ownership.ipp>
#endif
