#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/container/matrix.hpp>
#include <fusel/container/tensor_data.hpp>
#include <fusel/container/vector.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <initializer_list>
#include <type_traits>
#include <utility>
#include <vector>

namespace fusel {

/// A dense array of `Rank` axes in device memory, which the devices share along one of them. Each index along that is a
/// line, as of a matrix. It has value semantics.
///
/// Constructors throw `out_of_memory`, or `out_of_range` for a split axis that it does not have.
template <computable T, std::size_t Rank>
    requires(Rank > 0 && Rank <= detail::max_rank)
class tensor : public detail::line_container<T>,
               public detail::container_base<tensor<T, Rank>>,
               public detail::indexable<tensor<T, Rank>, Rank, true, false> {
    using base = detail::line_container<T>;
    using base::data_;
    using leaf = detail::tensor_leaf<T, Rank>;
    using as_target = detail::terminal<leaf>;
    using assignment = detail::container_assignment<as_target>;
    friend assignment;
    using per_axis_sizes = detail::per_axis<std::size_t, Rank>;

public:
    using base::context, base::pitch;
    using typename base::reference;

    /// Empty, and of no context until it is assigned or resized.
    tensor() = default;

    /// Zeros.
    tensor(const fusel::context& ctx, const per_axis_sizes& extents, split_axis split = split_axis(0),
           memory_flags flags = {}, detail::source_line line = detail::here())
        : tensor(ctx, extents, T{}, split, flags, line) {}

    tensor(const fusel::context& ctx, const per_axis_sizes& extents, const T& value, split_axis split = split_axis(0),
           memory_flags flags = {}, detail::source_line line = detail::here())
        : tensor(ctx, extents, uninitialized, split, flags) {
        const detail::line_scope scope(line);
        fill(value);
    }

    tensor(const fusel::context& ctx, const per_axis_sizes& extents, uninitialized_t /*tag*/,
           split_axis split = split_axis(0), memory_flags flags = {})
        : base(detail::make_tensor(state_of(ctx), sizeof(T), to_shape(extents), detail::resolve_split(split, Rank),
                                   flags.value)) {}

    /// The range's elements, row by row. Waits. Throws `size_mismatch`.
    template <host_range R>
        requires detail::copies_to<std::ranges::range_value_t<R>, T>
    tensor(const fusel::context& ctx, const per_axis_sizes& extents, R&& values, split_axis split = split_axis(0),
           memory_flags flags = {}, detail::source_line line = detail::here())
        : tensor(ctx, extents, uninitialized, split, flags) {
        const detail::line_scope scope(line);
        fusel::copy(values, *this);
    }

    tensor(const fusel::context& ctx, const per_axis_sizes& extents, std::initializer_list<T> values,
           split_axis split = split_axis(0), detail::source_line line = detail::here())
        : tensor(ctx, extents, uninitialized, split) {
        const detail::line_scope scope(line);
        fusel::copy(values, *this);
    }

    template <std::integral... I,
              detail::because = "put a tensor's extents in braces, as in tensor<double, 3>(ctx, {6, 6, 6})">
        requires(Rank > 1 && sizeof...(I) == Rank)
    tensor(const fusel::context&, I...)
        FUSEL_DETAIL_DELETED("put a tensor's extents in braces, as in tensor<double, 3>(ctx, {6, 6, 6})");

    /// On the default context.
    explicit tensor(const per_axis_sizes& extents, const T& value = T{}, split_axis split = split_axis(0))
        : tensor(fusel::context(), extents, value, split) {}

    /// The values of an expression, with its shape and context.
    template <array_expression E>
        requires(rank_of<E> == Rank) && detail::assignable_to<E, as_target>
    tensor(const E& e, split_axis split = split_axis(0), detail::source_line line = detail::here()) {
        const detail::line_scope scope(line);
        detail::storage none;
        none.split_axis = detail::resolve_split(split, Rank);
        data_.reset(std::move(none));
        assign(detail::borrow_tree(e));
    }

    tensor(const tensor& other, detail::source_line line = detail::here()) : tensor(other, other.split(), line) {}
    tensor(tensor&&) noexcept = default;
    ~tensor() = default;

    /// A tensor over the caller's buffer, row by row, with `pitch` elements from one index of the first axis to the
    /// next; 0 means no padding. It throws as `matrix::wrap` does.
    [[nodiscard]] static tensor wrap(const fusel::context& ctx, const cl::Buffer& buffer, const per_axis_sizes& extents,
                                     detail::element_count pitch = 0) {
        const detail::shape size = to_shape(extents);
        check_countable(size);
        const std::size_t length = size.without(0).count();
        detail::storage data = detail::wrap_grid(state_of(ctx), sizeof(T), buffer,
                                                 {size.extents[0], length, pitch.value > 0 ? pitch.value : length});
        data.extents = size;
        tensor wrapped;
        wrapped.data_.reset(std::move(data));
        return wrapped;
    }

    /// Takes the shape and the values of the right side. Throws `size_mismatch` or `context_mismatch`.
    tensor& operator=(detail::right_side<tensor, assignment> source) & {
        source.assign_to(*this);
        return *this;
    }

    // `container_assignment` says why copying and moving are declared in this way.
    tensor& operator=(const tensor&) &
        requires false
    = delete;

    template <std::same_as<const tensor> Same> tensor& operator=(Same& other) & { // NOLINT(*-assign-operator)
        assign(detail::as_tree(other));
        return *this;
    }

    template <class = void> tensor& operator=(tensor&& other) & noexcept {
        data_ = std::move(other.data_);
        return *this;
    }

    template <operand E>
        requires(!detail::assignable_to<E, as_target>)
    auto operator=(const E&) & FUSEL_DETAIL_REFUSED("this has another rank, or an imaginary part that would be lost");

    template <class E> auto operator=(const E&) && FUSEL_DETAIL_REFUSED(FUSEL_DETAIL_TEMPORARY_COPY);

    void swap(tensor& other) noexcept { data_.swap(other.data_); }
    friend void swap(tensor& a, tensor& b) noexcept { a.swap(b); }

    /// Keeps the elements that both shapes have, and gives the others the value.
    void resize(const per_axis_sizes& extents, const T& value = T{}) {
        if (extents.values == shape()) return;
        detail::refuse_wrapped(data_.data(), to_shape(extents));
        tensor fresh(context(), extents, value, split(), memory_flags(data_.data().flags));
        detail::selections<Rank> both;
        for (std::size_t k = 0; k < Rank; ++k) both.axes[k] = range(0, std::min(shape()[k], fresh.shape()[k]));
        detail::copy_by_statement(detail::make_axes_view<Rank, false>(detail::as_tree(*this), both),
                                  detail::make_axes_view<Rank, true>(detail::as_tree(fresh), both));
        swap(fresh);
    }

    void fill(const T& value, detail::source_line line = detail::here()) {
        const detail::line_scope scope(line);
        if (data_.data().wrapped) // the padding of its lines is the caller's
            detail::copy_by_statement(detail::as_tree(value), detail::as_tree(*this));
        else
            detail::fill_elements(data_.data(), &value, {detail::number_type<T>, detail::lower_tensor});
    }

    [[nodiscard]] detail::extent_list<Rank> shape() const noexcept {
        return data_.data().extents.template as_array<Rank>();
    }
    [[nodiscard]] split_axis split() const noexcept { return split_axis(data_.data().split_axis); }

    using detail::indexable<tensor, Rank, true, false>::operator();

    /// Element access waits, and throws `out_of_range`.
    template <detail::host_integer... I>
        requires(sizeof...(I) == Rank)
    reference operator()(I... indices) & {
        return {data_.share(), place_of({indices...})};
    }

    template <detail::host_integer... I>
        requires(sizeof...(I) == Rank)
    const T operator()(I... indices) const& { // NOLINT(*-const-return-type): refuses an assignment
        return detail::read_element<T>(data_.data(), place_of({indices...}));
    }

    template <detail::host_integer... I> reference at(I... indices) & { return (*this)(indices...); }
    template <detail::host_integer... I> [[nodiscard]] T at(I... indices) const& { return (*this)(indices...); }

    friend leaf leaf_of(const tensor& x) { return {x.data_.share()}; }

private:
    [[nodiscard]] std::size_t place_of(const per_axis_sizes& indices) const {
        std::size_t within = 0;
        for (std::size_t k = 0; k < Rank; ++k) {
            detail::check_index(indices.values[k], shape()[k]);
            if (k != split().value) within = within * shape()[k] + indices.values[k];
        }
        return indices.values[split().value] * pitch() + within;
    }

    template <class Source> void assign(const Source& source) {
        detail::statement s;
        s.join(data_.data().ctx.get());
        take_tensor(s, data_, detail::layout_of<T>, detail::lower_scalars<T>(source, s).data(), Rank);
    }
};

template <array_expression E> tensor(const E&) -> tensor<value_t<E>, rank_of<E>>;
template <array_expression E> tensor(const E&, split_axis) -> tensor<value_t<E>, rank_of<E>>;

/// The plainest container of a rank: a `vector`, a `matrix` or a `tensor`.
template <computable T, std::size_t Rank>
using array_of = std::conditional_t<Rank == 1, vector<T>, std::conditional_t<Rank == 2, matrix<T>, tensor<T, Rank>>>;

} // namespace fusel

#include <fusel/base/pop_macros.inc>
