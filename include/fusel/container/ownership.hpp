#pragma once

#include <fusel/exec/driver_writes.hpp>
#include <fusel/expr/assign.hpp>
#include <fusel/expr/shared_storage.hpp>
#include <fusel/runtime/grid_storage.hpp>
#include <fusel/runtime/transfer.hpp>

#include <algorithm>
#include <array>
#include <utility>

#define FUSEL_DETAIL_TEMPORARY_COPY                                                                                    \
    "this container is a temporary copy, so nothing would see the assignment; name it first"

namespace fusel::detail {

/// The type that a `container_form` has for these elements.
template <class T> inline constexpr type number_type = type::own;
template <element T>
    requires(!small_floating<T>)
inline constexpr type number_type<T> = type_of<T>;

/// New storage, with the same flags, that is to replace `old`. Wrapped buffers are never replaced.
storage successor_of(const storage& old, context_state& ctx, std::size_t element, std::size_t n);

/// The same for a matrix.
storage successor_of(const storage& old, context_state& ctx, std::size_t element, const shape& size, bool by_columns);

/// Runs `targets[k] = values[k]`, for vectors that take the size of the values, and their context if they have none.
/// The old data stays in place until the statement, which may read it or fail, has run.
void take_elements(statement& s, variable* const* targets, std::size_t count, const element_layout& layout,
                   const node_id* values);

/// The same for a matrix.
void take_lines(statement& s, variable& target, const element_layout& layout, const node_id* values, bool by_columns);

template <class T, std::size_t N, class Source>
void assign_variables(const std::array<variable*, N>& targets, const Source& source) {
    if constexpr (has_lanes<T> && is_lane_wise<Source>) {
        if (targets[0]->data().ctx && extent_of(source).size == shape::line(targets[0]->data().size())) {
            assign(make_terminal(data_leaf<T>{targets[0]->share()}), source);
            return;
        }
    }
    statement s;
    for (const variable* target : targets) s.join(target->data().ctx.get());
    std::array<node_id, N * scalar_count<T>> values{};
    for (s.component = 0; s.component < N; ++s.component)
        std::copy_n(lower_scalars<T>(source, s).data(), scalar_count<T>, &values[s.component * scalar_count<T>]);
    take_elements(s, targets.data(), N, layout_of<T>, values.data());
}

/// The default context, for data that has none.
context context_of(const storage& data);

/// A copy with the same partition, and the same flags but for those that restrict access.
storage duplicate(const storage& data, container_form form = {}, source_line line = unknown_line);

/// `target = source`, for elements that are only stored.
void assign_bytes(variable& target, const storage& source, std::size_t element);

/// Storage of `n` elements with the front of `old`, and then the element at `value`.
storage resized(const storage& old, std::size_t element, std::size_t n, const void* value);

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/container/ownership.ipp>
#endif
