#pragma once

#include <fusel/container/matrix_parts.hpp>
#include <fusel/container/ownership.hpp>
#include <fusel/expr/views/transpose.hpp>

#include <cstddef>
#include <utility>

namespace fusel {

/// The axis of a tensor along which the devices share it. It is the slowest in memory, and the others keep their order.
struct split_axis {
    std::size_t value;

    template <detail::host_integer I> explicit constexpr split_axis(I k) : value(static_cast<std::size_t>(k)) {}
};

namespace detail {

inline std::size_t resolve_split(split_axis split, std::size_t rank) {
    return resolve_axis(static_cast<std::int64_t>(split.value), rank);
}

/// Uninitialised elements, as a matrix with a line for each index along the split axis.
inline storage make_tensor(context_state& ctx, std::size_t element, const shape& size, std::size_t split,
                           cl_mem_flags flags) {
    if (!is_countable(size))
        fail<out_of_memory>({"cannot allocate ", to_string(size), " x ", element, " bytes, which is past every limit"});
    storage data = make_grid(ctx, element, size.extents[split], size.without(split).count(), flags);
    data.extents = {size.rank, size.extents};
    data.split_axis = split;
    return data;
}

inline node_id tensor_node(statement& s, const storage& data, type of, std::size_t rank) {
    if (data.split_axis == 0) return s.reshape(s.lines(data, of, false), {rank, data.extents.extents});

    const shape size{rank, data.extents.extents}, others = size.without(data.split_axis);
    shape stored = shape::line(size.extents[data.split_axis]);
    axis_plan view{size};
    view.routes[0].driver = data.split_axis;
    for (std::size_t k = 0; k < others.rank; ++k) {
        stored.add_axis(others.extents[k]);
        view.routes[k + 1].driver = k < data.split_axis ? k : k + 1;
    }
    return s.view(s.reshape(s.lines(data, of, false), stored), view);
}

inline node_id lower_tensor(statement& s, const storage& data, type of) {
    return tensor_node(s, data, of, data.extents.rank);
}

inline void refuse_wrapped(const storage& data, const shape& size) {
    if (data.wrapped)
        fail<size_mismatch>(
            {"a wrapped buffer of ", to_string(data.extents), " elements cannot take ", to_string(size)});
}

/// As `take_lines`, for a tensor, which keeps its split axis.
inline void take_tensor(statement& s, variable& target, const element_layout& layout, const node_id* values,
                        std::size_t rank) {
    if (s.ctx == nullptr) return;
    const storage& old = target.data();
    shape size = s.shape_of(values[0]);
    const bool fits = old.ctx && (size.stretch == 0 || old.size() > 0) && try_to_agree(size, old.extents);
    if (!fits) refuse_wrapped(old, size);
    storage fresh =
        fits ? storage() : make_tensor(*s.ctx, layout.bytes, {rank, size.extents}, old.split_axis, old.flags);
    s.store(tensor_node(s, fits ? old : fresh, layout.scalars[0].of, rank), layout, values);
    s.run();
    if (!fits) target.reset(std::move(fresh));
}

template <class T, std::size_t Rank> struct tensor_leaf {
    using value_type = T;
    static constexpr properties traits{.rank = Rank};
    static constexpr bool writable = true;

    storage_handle source;

    node_id lower(statement& s) const {
        return chosen_scalar<T>(s, tensor_node(s, source->current(), type_of<T>, Rank));
    }

    [[nodiscard]] shape stored_shape() const { return {Rank, source->current().extents.extents}; }
};

} // namespace detail

} // namespace fusel
