#pragma once

#include <fusel/container/ownership.hpp>

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

namespace fusel::detail {

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API storage successor_of(const storage& old, context_state& ctx, std::size_t element,
                                                            std::size_t n) {
    if (old.wrapped) fail<size_mismatch>({"a wrapped buffer of ", old.size(), " elements cannot take ", n});
    return make_line(ctx, element, n, old.flags);
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API storage successor_of(const storage& old, context_state& ctx, std::size_t element,
                                                            const shape& size, bool by_columns) {
    if (old.wrapped)
        fail<size_mismatch>({"a wrapped buffer of ", to_string(matrix_shape(old.grid, by_columns)),
                             " elements cannot take ", to_string(size)});
    return make_grid(ctx, element, size.extents[by_columns ? 1 : 0], size.extents[by_columns ? 0 : 1], old.flags);
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API void take_elements(statement& s, variable* const* targets, std::size_t count,
                                                          const element_layout& layout, const node_id* values) {
    shape size;
    for (std::size_t k = 0; k < count * layout.scalars.size(); ++k) agree(size, s.shape_of(values[k]));
    const bool adapts = size.rank == 0 || (size.stretch != 0 && targets[0]->data().size() > 0);
    for (std::size_t k = 0; adapts && k < count; ++k) agree(size, shape::line(targets[k]->data().size()));
    if (s.ctx == nullptr) return;
    std::vector<storage> fresh;
    for (std::size_t k = 0; k < count; ++k) {
        const storage* data = &targets[k]->data();
        if (!data->ctx || data->size() != size.count()) {
            fresh.resize(count);
            data = &(fresh[k] = successor_of(*data, *s.ctx, layout.bytes, size.count()));
        }
        s.store(s.elements(*data, layout.scalars[0].of, layout.bytes), layout, values + k * layout.scalars.size());
    }
    s.run();
    for (std::size_t k = 0; k < fresh.size(); ++k)
        if (fresh[k].ctx) targets[k]->reset(std::move(fresh[k]));
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API void take_lines(statement& s, variable& target, const element_layout& layout,
                                                       const node_id* values, bool by_columns) {
    if (s.ctx == nullptr) return;
    const storage& old = target.data();
    shape size = s.shape_of(values[0]);
    const bool fits =
        old.ctx && (size.stretch == 0 || old.size() > 0) && try_to_agree(size, matrix_shape(old.grid, by_columns));
    storage fresh = fits ? storage() : successor_of(old, *s.ctx, layout.bytes, size, by_columns);
    s.store(s.lines(fits ? old : fresh, layout.scalars[0].of, by_columns), layout, values);
    s.run();
    if (!fits) target.reset(std::move(fresh));
}

FUSEL_DETAIL_API context context_of(const storage& data) { return data.ctx ? context(data.ctx) : context(); }

FUSEL_DETAIL_API storage duplicate(const storage& data, container_form form, source_line line) {
    if (!data.ctx) return {};
    const line_scope scope(line);
    storage copy =
        make_cut(*data.ctx, data.element_bytes, data.offsets, data.flags & ~(kernel_access_flags | host_access_flags));
    copy.pattern = data.pattern;
    copy_elements(data, copy, form);
    return copy;
}

FUSEL_DETAIL_API void assign_bytes(variable& target, const storage& source, std::size_t element) {
    const storage& old = target.data();
    statement known;
    known.join(old.ctx.get());
    known.join(source.ctx.get());
    if (&old == &source || known.ctx == nullptr) return;
    if (old.ctx && old.size() == source.size()) {
        if (old.wrapped || source.wrapped)
            copy_bytes(duplicate(source), old, old.bytes()); // they may overlap
        else
            copy_bytes(source, old, old.bytes());
        return;
    }
    storage fresh = successor_of(old, *known.ctx, element, source.size());
    copy_bytes(source, fresh, fresh.bytes());
    target.reset(std::move(fresh));
}

FUSEL_DETAIL_API storage resized(const storage& old, std::size_t element, std::size_t n, const void* value) {
    storage fresh = old.ctx ? successor_of(old, *old.ctx, element, n) : storage(state_of(context()), element, n);
    if (n > old.size()) fill_elements(fresh, value);
    copy_bytes(old, fresh, std::min(old.bytes(), fresh.bytes()));
    return fresh;
}

} // namespace fusel::detail
