#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/container/copy.hpp>
#include <fusel/container/element_reference.hpp>
#include <fusel/container/iterator.hpp>
#include <fusel/container/mapped_range.hpp>
#include <fusel/container/ownership.hpp>
#include <fusel/container/print.hpp>
#include <fusel/expr/call.hpp>
#include <fusel/expr/functions.hpp>
#include <fusel/expr/operators.hpp>
#include <fusel/expr/position.hpp>
#include <fusel/expr/views/indexing.hpp>
#include <fusel/runtime/context.hpp>

#include <initializer_list>
#include <utility>
#include <vector>

namespace fusel {

struct uninitialized_t {
    explicit uninitialized_t() = default;
};

/// Leaves a new container's elements unset.
inline constexpr uninitialized_t uninitialized{};

/// `cl_mem_flags` for a container's buffers.
struct memory_flags {
    cl_mem_flags value = 0;

    memory_flags() = default;
    explicit memory_flags(cl_mem_flags flags) : value(flags) {}
};

namespace detail {

/// A host range that gives a new vector its elements. The result of `shape()` gives it its size instead.
template <class R, class T>
concept elements_for = !is_extent_list<std::remove_cvref_t<R>> && copies_to<std::ranges::range_value_t<R>, T>;

} // namespace detail

/// Elements in device memory, cut into one part for each device of a context. It has value semantics.
///
/// Constructors throw `out_of_memory`. Those without a context use the default one.
template <storable T>
class vector : public expression_base,
               public detail::container_base<vector<T>>,
               public detail::indexable<vector<T>, 1, true> {
    using as_target = detail::terminal<detail::data_leaf<T>>;
    using assignment = detail::container_assignment<as_target>;
    friend assignment;
    static constexpr detail::container_form form{detail::number_type<T>, detail::lower_vector};

public:
    using value_type = T;
    using size_type = std::size_t;
    using difference_type = std::ptrdiff_t;
    using reference = element_reference<T>;
    using const_reference = T;
    using iterator = device_iterator<T, false>;
    using const_iterator = device_iterator<T, true>;

    /// Empty, and of no context until it is assigned or resized.
    vector() = default;

    /// `n` zeros.
    explicit vector(const fusel::context& ctx, detail::element_count n = 0, memory_flags flags = {},
                    detail::source_line line = detail::here())
        : vector(ctx, n, T{}, flags, line) {}

    vector(const fusel::context& ctx, detail::element_count n, const T& value, memory_flags flags = {},
           detail::source_line line = detail::here())
        : vector(ctx, n, uninitialized, flags) {
        const detail::line_scope scope(line);
        fill(value);
    }

    vector(const fusel::context& ctx, detail::element_count n, uninitialized_t /*tag*/, memory_flags flags = {})
        : data_(detail::make_line(state_of(ctx), sizeof(T), n.value, flags.value)) {}

    /// The range's elements, converted. Waits.
    template <host_range R>
        requires detail::elements_for<R, T>
    vector(const fusel::context& ctx, R&& values, memory_flags flags = {}, detail::source_line line = detail::here())
        : vector(ctx, detail::host_size(values), uninitialized, flags) {
        const detail::line_scope scope(line);
        fusel::copy(values, *this);
    }

    vector(const fusel::context& ctx, std::initializer_list<T> values, memory_flags flags = {},
           detail::source_line line = detail::here())
        : vector(ctx, values.size(), uninitialized, flags) {
        const detail::line_scope scope(line);
        fusel::copy(values, *this);
    }

    explicit vector(detail::element_count n, memory_flags flags = {}) : vector(fusel::context(), n, flags) {}
    vector(detail::element_count n, const T& value, memory_flags flags = {})
        : vector(fusel::context(), n, value, flags) {}
    vector(detail::element_count n, uninitialized_t tag, memory_flags flags = {})
        : vector(fusel::context(), n, tag, flags) {}
    vector(std::initializer_list<T> values, memory_flags flags = {}) : vector(fusel::context(), values, flags) {}

    template <host_range R>
        requires detail::elements_for<R, T>
    explicit vector(R&& values, memory_flags flags = {}) : vector(fusel::context(), std::forward<R>(values), flags) {}

    template <std::size_t Rank, class... Rest>
        requires(Rank > 1)
    vector(const fusel::context&, const detail::extent_list<Rank>&, Rest...)
        FUSEL_DETAIL_DELETED("a vector has one axis: give it size(), or make a matrix or a tensor");

    /// The values of an expression, with its size and context.
    template <vector_expression E>
        requires detail::assignable_to<E, as_target>
    vector(const E& e, detail::source_line line = detail::here()) : data_(values_of(e, line)) {}

    vector(const vector& other, detail::source_line line = detail::here())
        : expression_base(), detail::container_base<vector>(), detail::indexable<vector, 1, true>(),
          data_(detail::duplicate(other.data_.data(), form, line)) {}
    vector(vector&&) noexcept = default;
    ~vector() = default;

    /// A vector over the caller's buffer, of `n` elements or as many as fit. It is not copied, and never replaced.
    /// Throws `context_mismatch` if no device of `ctx` can use the buffer, and `size_mismatch` if that is too small.
    [[nodiscard]] static vector wrap(const fusel::context& ctx, const cl::Buffer& buffer) {
        return wrap(ctx, std::vector{buffer});
    }
    [[nodiscard]] static vector wrap(const fusel::context& ctx, const cl::Buffer& buffer, detail::element_count n) {
        return wrap(ctx, std::vector{buffer}, n);
    }

    /// The same, with one buffer for each device; a null one is an empty part.
    [[nodiscard]] static vector wrap(const fusel::context& ctx, const std::vector<cl::Buffer>& buffers) {
        return vector(detail::wrap_buffers(state_of(ctx), sizeof(T), buffers, nullptr));
    }
    [[nodiscard]] static vector wrap(const fusel::context& ctx, const std::vector<cl::Buffer>& buffers,
                                     detail::element_count n) {
        return vector(detail::wrap_buffers(state_of(ctx), sizeof(T), buffers, &n.value));
    }

    /// Takes the size and the values of the right side. Throws `size_mismatch` or `context_mismatch`.
    vector& operator=(detail::right_side<vector, assignment> source) & {
        source.assign_to(*this);
        return *this;
    }

    // `container_assignment` says why copying and moving are declared in this way.
    vector& operator=(const vector&) &
        requires false
    = delete;

    template <class = void> vector& operator=(vector&& other) & noexcept {
        data_ = std::move(other.data_);
        return *this;
    }

    template <std::same_as<const vector> Same>
        requires element<T>
    vector& operator=(Same& other) & { // NOLINT(*-assign-operator): `Same` is `const vector`
        assign(detail::as_tree(other));
        return *this;
    }

    /// Elements that are no numbers are copied as bytes.
    template <class = void>
        requires(!element<T>)
    vector& operator=(const vector& other) & { // NOLINT(*-self-assignment): `assign_bytes` allows it
        detail::assign_bytes(data_, other.data_.data(), sizeof(T));
        return *this;
    }

    vector& operator=(std::initializer_list<T> values) & {
        detail::assign_bytes(data_, vector(context(), values).data_.data(), sizeof(T));
        return *this;
    }

    template <host_range R>
        requires(!operand<R>)
    auto operator=(const R&) & FUSEL_DETAIL_REFUSED("a host container is no expression: use fusel::copy(from, to)");

    template <operand E>
        requires(!detail::assignable_to<E, as_target>)
    auto operator=(const E&) & FUSEL_DETAIL_REFUSED("this has another rank, or an imaginary part that would be lost");

    template <class E> auto operator=(const E&) && FUSEL_DETAIL_REFUSED(FUSEL_DETAIL_TEMPORARY_COPY);

    void swap(vector& other) noexcept { data_.swap(other.data_); }
    friend void swap(vector& a, vector& b) noexcept { a.swap(b); }

    /// Keeps the front, and gives any new elements the value. Throws `size_mismatch` for a wrapped buffer.
    void resize(detail::element_count n, const T& value = T{}) {
        if (n.value != size()) data_.reset(detail::resized(data_.data(), sizeof(T), n.value, &value));
    }

    void fill(const T& value, detail::source_line line = detail::here()) {
        const detail::line_scope scope(line);
        detail::fill_elements(data_.data(), &value, form);
    }

    /// A view of the same memory as other elements. Throws `invalid_argument` unless each part holds a whole number.
    template <storable U> [[nodiscard]] auto reinterpret() { return view_as<U, true>(); }
    template <storable U> [[nodiscard]] auto reinterpret() const { return view_as<U, false>(); }

    [[nodiscard]] std::size_t size() const noexcept { return data_.data().size(); }
    [[nodiscard]] detail::extent_list<1> shape() const noexcept { return {size()}; }
    [[nodiscard]] bool empty() const noexcept { return size() == 0; }

    using detail::indexable<vector, 1, true>::operator[];

    /// Reading an element waits, and writing one does not. These throw `out_of_range`.
    [[nodiscard]] reference operator[](detail::index_at_line i) & { return {data_.share(), i.value, i.line}; }
    reference at(std::size_t i) & { return (*this)[i]; }
    // NOLINTBEGIN(*-const-return-type, *-use-nodiscard): const refuses an assignment, and `at` may only check
    [[nodiscard]] const T operator[](detail::index_at_line i) const& {
        return detail::read_element<T>(data_.data(), i.value, i.line);
    }
    const T at(std::size_t i) const& { return (*this)[i]; }
    // NOLINTEND(*-const-return-type, *-use-nodiscard)

    [[nodiscard]] iterator begin() { return {data_.share(), 0}; }
    [[nodiscard]] iterator end() { return {data_.share(), size()}; }
    [[nodiscard]] const_iterator begin() const { return {data_.share(), 0}; }
    [[nodiscard]] const_iterator end() const { return {data_.share(), size()}; }
    [[nodiscard]] const_iterator cbegin() const { return begin(); }
    [[nodiscard]] const_iterator cend() const { return end(); }

    /// The default context, for a vector that has none yet.
    [[nodiscard]] fusel::context context() const { return detail::context_of(data_.data()); }

    /// The `nparts() + 1` offsets at which the parts start and end.
    [[nodiscard]] std::vector<std::size_t> partition() const {
        return nparts() > 0 ? data_.data().offsets : std::vector<std::size_t>{0};
    }
    [[nodiscard]] std::size_t nparts() const noexcept { return data_.data().blocks.size(); }

    /// These throw `out_of_range` unless `d < nparts()`.
    [[nodiscard]] std::size_t part_start(std::size_t d) const { return data_.having(d).offsets[d]; }
    [[nodiscard]] std::size_t part_size(std::size_t d) const { return data_.having(d).part_size(d); }

    /// The buffer of part `d`; a null one if that is empty. Use it on `context().queue(d)`. May wait.
    [[nodiscard]] cl::Buffer buffer(std::size_t d) const { return data_.buffer(d); }

    /// Part `d` in host memory. Waits.
    [[nodiscard]] mapped_range<T> map(std::size_t d) { return {data_.having(d), d}; }
    [[nodiscard]] mapped_range<const T> map(std::size_t d) const { return {data_.having(d), d}; }

    friend detail::data_leaf<T> leaf_of(const vector& x) { return {x.data_.share()}; }
    friend detail::variable& variable_of(vector& x) { return x.data_; }

private:
    detail::variable data_;

    explicit vector(detail::storage data) : data_(std::move(data)) {}

    template <class E> static detail::storage values_of(const E& e, detail::source_line line) {
        const detail::line_scope scope(line);
        return detail::materialize<T>(detail::borrow_tree(e));
    }

    template <class Source> void assign(const Source& source) {
        detail::assign_variables<T>(std::array{&data_}, source);
    }

    template <class U, bool Writable> [[nodiscard]] auto view_as() const {
        auto other = detail::make_terminal(detail::data_leaf<U, Writable>{data_.share()});
        shape_of(other);
        return other;
    }
};

namespace detail {

/// A vector that owns this storage.
template <class T> vector<T> vector_over(storage data) {
    vector<T> owner;
    variable_of(owner).reset(std::move(data));
    return owner;
}

} // namespace detail

template <vector_expression E> vector(const E&) -> vector<value_t<E>>;
template <host_range R> vector(R&&, memory_flags = {}) -> vector<std::ranges::range_value_t<R>>;
template <host_range R> vector(const context&, R&&, memory_flags = {}) -> vector<std::ranges::range_value_t<R>>;

/// Hands a function the whole vector: one in OpenCL C gets a `const T*`. On several devices, each gets a copy.
template <computable T> [[nodiscard]] detail::pointer_argument<T> pointer(const vector<T>& x) {
    return {leaf_of(x).source};
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
