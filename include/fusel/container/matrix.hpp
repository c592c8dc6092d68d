#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/container/line_container.hpp>
#include <fusel/container/matrix_data.hpp>
#include <fusel/container/matrix_parts.hpp>
#include <fusel/container/vector.hpp>
#include <fusel/expr/views/slice.hpp>

#include <algorithm>
#include <initializer_list>
#include <iterator>
#include <utility>
#include <vector>

namespace fusel {

/// A dense matrix in device memory. Its lines, the rows or the columns, are padded and shared among the devices.
/// It has value semantics, and is an expression of rank 2, so `*` acts element by element.
///
/// Constructors throw `out_of_memory`. Those without a context use the default one.
template <storable T, layout Layout = row_major>
class matrix : public detail::line_container<T>,
               public detail::container_base<matrix<T, Layout>>,
               public detail::indexable<matrix<T, Layout>, 2, true, true> {
    using brackets = detail::indexable<matrix, 2, true, true>;
    using base = detail::line_container<T>;
    using base::data_;
    static constexpr bool by_columns = std::same_as<Layout, column_major>;
    using leaf = detail::matrix_leaf<T, by_columns>;
    using as_target = detail::terminal<leaf>;
    using assignment = detail::container_assignment<as_target>;
    friend assignment;

public:
    using layout_type = Layout;
    using base::context, base::pitch;
    using typename base::reference;

    /// Empty, and of no context until it is assigned or resized.
    matrix() = default;

    /// Zeros.
    matrix(const fusel::context& ctx, detail::element_count rows, detail::element_count cols, memory_flags flags = {},
           detail::source_line line = detail::here())
        : matrix(ctx, rows, cols, T{}, flags, line) {}

    matrix(const fusel::context& ctx, detail::element_count rows, detail::element_count cols, const T& value,
           memory_flags flags = {}, detail::source_line line = detail::here())
        : matrix(ctx, rows, cols, uninitialized, flags) {
        const detail::line_scope scope(line);
        fill(value);
    }

    matrix(const fusel::context& ctx, detail::element_count rows, detail::element_count cols, uninitialized_t /*tag*/,
           memory_flags flags = {})
        : base(allocate(state_of(ctx), {2, {rows.value, cols.value}}, flags.value)) {}

    /// With the `shape()` of another array, and zeros or a value.
    matrix(const fusel::context& ctx, const detail::extent_list<2>& extents, const T& value = T{})
        : matrix(ctx, extents[0], extents[1], value) {}
    matrix(const fusel::context& ctx, const detail::extent_list<2>& extents, uninitialized_t tag)
        : matrix(ctx, extents[0], extents[1], tag) {}

    /// The range's elements, in the matrix's own order. Waits. Throws `size_mismatch`.
    template <host_range R>
        requires detail::copies_to<std::ranges::range_value_t<R>, T>
    matrix(const fusel::context& ctx, detail::element_count rows, detail::element_count cols, R&& values,
           memory_flags flags = {}, detail::source_line line = detail::here())
        : matrix(ctx, rows, cols, uninitialized, flags) {
        const detail::line_scope scope(line);
        fusel::copy(values, *this);
    }

    matrix(const fusel::context& ctx, detail::element_count rows, detail::element_count cols,
           std::initializer_list<T> values, detail::source_line line = detail::here())
        : matrix(ctx, rows, cols, uninitialized) {
        const detail::line_scope scope(line);
        fusel::copy(values, *this);
    }

    matrix(detail::element_count rows, detail::element_count cols, const T& value = T{})
        : matrix(fusel::context(), rows, cols, value) {}
    matrix(detail::element_count rows, detail::element_count cols, uninitialized_t tag)
        : matrix(fusel::context(), rows, cols, tag) {}
    matrix(detail::element_count rows, detail::element_count cols, std::initializer_list<T> values)
        : matrix(fusel::context(), rows, cols, values) {}

    template <host_range R>
        requires detail::copies_to<std::ranges::range_value_t<R>, T>
    matrix(detail::element_count rows, detail::element_count cols, R&& values)
        : matrix(fusel::context(), rows, cols, std::forward<R>(values)) {}

    /// The values of an expression, with its shape and context.
    template <matrix_expression E>
        requires detail::assignable_to<E, as_target>
    matrix(const E& e, detail::source_line line = detail::here()) {
        const detail::line_scope scope(line);
        assign(detail::borrow_tree(e));
    }

    matrix(const matrix& other, detail::source_line line = detail::here())
        : base(), detail::container_base<matrix>(), brackets() {
        const detail::line_scope scope(line);
        *this = other;
    }
    matrix(matrix&&) noexcept = default;
    ~matrix() = default;

    /// A matrix over the caller's buffer, whose lines start `pitch` elements apart. It is not copied, never replaced,
    /// and its padding is left alone. Throws as `vector::wrap` does, or `invalid_argument` for a pitch that is too
    /// short.
    [[nodiscard]] static matrix wrap(const fusel::context& ctx, const cl::Buffer& buffer, detail::element_count rows,
                                     detail::element_count cols, detail::element_count pitch) {
        matrix wrapped;
        wrapped.data_.reset(
            detail::wrap_grid(state_of(ctx), sizeof(T), buffer,
                              {(by_columns ? cols : rows).value, (by_columns ? rows : cols).value, pitch.value}));
        return wrapped;
    }

    /// Takes the shape and the values of the right side. Throws `size_mismatch` or `context_mismatch`.
    matrix& operator=(detail::right_side<matrix, assignment> source) & {
        source.assign_to(*this);
        return *this;
    }

    // `container_assignment` says why copying and moving are declared in this way.
    matrix& operator=(const matrix&) &
        requires false
    = delete;

    template <std::same_as<const matrix> Same> matrix& operator=(Same& other) & { // NOLINT(*-assign-operator)
        assign(detail::as_tree(other));
        return *this;
    }

    template <class = void> matrix& operator=(matrix&& other) & noexcept {
        data_ = std::move(other.data_);
        return *this;
    }

    template <operand E>
        requires(!detail::assignable_to<E, as_target>)
    auto operator=(const E&) & FUSEL_DETAIL_REFUSED("this has another rank, or an imaginary part that would be lost");

    template <class E> auto operator=(const E&) && FUSEL_DETAIL_REFUSED(FUSEL_DETAIL_TEMPORARY_COPY);

    void swap(matrix& other) noexcept { data_.swap(other.data_); }
    friend void swap(matrix& a, matrix& b) noexcept { a.swap(b); }

    /// Keeps the elements that both shapes have, and gives the others the value. Throws `size_mismatch` if wrapped.
    void resize(detail::element_count rows, detail::element_count cols, const T& value = T{}) {
        const detail::shape wanted{2, {rows.value, cols.value}};
        if (wanted == extents()) return;
        matrix fresh = successor(state_of(context()), wanted);
        fresh.fill(value);
        detail::copy_corner<T>(data_, fresh.data_);
        data_.swap(fresh.data_);
    }

    void fill(const T& value, detail::source_line line = detail::here()) {
        const detail::line_scope scope(line);
        if (!data_.data().wrapped)
            detail::fill_elements(data_.data(), &value, {detail::number_type<T>, detail::lower_matrix<by_columns>});
        else if constexpr (element<T>)
            detail::copy_by_statement(detail::as_tree(value), detail::as_tree(*this));
        else
            fusel::copy(std::vector<T>(this->size(), value), *this);
    }

    [[nodiscard]] std::size_t rows() const noexcept { return extents().extents[0]; }
    [[nodiscard]] std::size_t cols() const noexcept { return extents().extents[1]; }

    [[nodiscard]] detail::extent_list<2> shape() const noexcept { return {rows(), cols()}; }

    using brackets::operator(), brackets::operator[];

    /// One element. Reading it may wait. Throws `out_of_range`.
    [[nodiscard]] reference operator()(std::size_t i, std::size_t j, detail::source_line line = detail::here()) & {
        return {data_.share(), place_of(i, j), line};
    }
    reference at(std::size_t i, std::size_t j) & { return (*this)(i, j); }
    [[nodiscard]] reference front() & { return (*this)(0, 0); }
    [[nodiscard]] reference back() & { return (*this)(rows() - 1, cols() - 1); }
    // NOLINTBEGIN(*-const-return-type, *-use-nodiscard): const refuses an assignment, and `at` may only check
    [[nodiscard]] const T operator()(std::size_t i, std::size_t j, detail::source_line line = detail::here()) const& {
        return detail::read_element<T>(data_.data(), place_of(i, j), line);
    }
    const T at(std::size_t i, std::size_t j) const& { return (*this)(i, j); }
    [[nodiscard]] const T front() const& { return (*this)(0, 0); }
    [[nodiscard]] const T back() const& { return (*this)(rows() - 1, cols() - 1); }
    // NOLINTEND(*-const-return-type, *-use-nodiscard)

    /// Row `i`, as a view. `A[i][j]` is `A(i, j)`.
    [[nodiscard]] auto operator[](std::size_t i) & { return detail::matrix_row<matrix>(*this, data_.share(), i); }
    [[nodiscard]] auto operator[](std::size_t i) const& {
        return detail::matrix_row<const matrix>(*this, data_.share(), i);
    }

    /// Views, which are writable unless the matrix is const. They throw `out_of_range`.
    [[nodiscard]] auto block(std::size_t i, std::size_t j, std::size_t rows, std::size_t cols) {
        return (*this)(range(i, i + rows), range(j, j + cols));
    }
    [[nodiscard]] auto block(std::size_t i, std::size_t j, std::size_t rows, std::size_t cols) const {
        return (*this)(range(i, i + rows), range(j, j + cols));
    }
    [[nodiscard]] auto diagonal() {
        return detail::make_axes_view<1, true>(detail::as_tree(*this), detail::main_diagonal{});
    }
    [[nodiscard]] auto diagonal() const {
        return detail::make_axes_view<1, false>(detail::as_tree(*this), detail::main_diagonal{});
    }

    friend leaf leaf_of(const matrix& x) { return {x.data_.share()}; }

private:
    static detail::storage allocate(detail::context_state& ctx, const detail::shape& size, cl_mem_flags flags) {
        return detail::make_grid(ctx, sizeof(T), size.extents[by_columns ? 1 : 0], size.extents[by_columns ? 0 : 1],
                                 flags);
    }

    [[nodiscard]] detail::shape extents() const noexcept { return detail::matrix_shape(data_.data().grid, by_columns); }

    [[nodiscard]] std::size_t place_of(std::size_t i, std::size_t j) const {
        return detail::place_in_matrix(data_.data(), by_columns, i, j);
    }

    /// An uninitialised matrix to take this one's place.
    [[nodiscard]] matrix successor(detail::context_state& ctx, const detail::shape& size) const {
        matrix fresh;
        fresh.data_.reset(detail::successor_of(data_.data(), ctx, sizeof(T), size, by_columns));
        return fresh;
    }

    template <class Source> void assign(const Source& source) {
        detail::statement s;
        s.join(data_.data().ctx.get());
        if constexpr (computable<T>) {
            take_lines(s, data_, detail::layout_of<T>, detail::lower_scalars<T>(source, s).data(), by_columns);
        } else {
            const detail::shape size = s.shape_of(lower(source, s));
            if (s.ctx == nullptr) return;
            const bool fits = data_.data().ctx && size == extents();
            matrix fresh = fits ? matrix() : successor(*s.ctx, size);
            detail::copy_through_host(source, detail::as_tree(fits ? *this : fresh));
            if (!fits) data_.swap(fresh.data_);
        }
    }
};

template <matrix_expression E> matrix(const E&) -> matrix<value_t<E>>;

} // namespace fusel

#include <fusel/base/pop_macros.inc>
