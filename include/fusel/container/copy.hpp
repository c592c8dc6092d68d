#pragma once

#include <fusel/container/iterator.hpp>
#include <fusel/container/matrix_data.hpp>
#include <fusel/expr/assign.hpp>
#include <fusel/expr/shared_storage.hpp>
#include <fusel/expr/views/slice.hpp>
#include <fusel/runtime/grid_storage.hpp>
#include <fusel/runtime/transfer.hpp>

#include <iterator>
#include <memory>
#include <ranges>
#include <type_traits>
#include <vector>

namespace fusel {

namespace detail {

/// An `array_expression` that is no multivector, or a container of a type that is only stored.
template <class E>
concept device_range = std::derived_from<std::remove_cvref_t<E>, expression_base> && (tree_of<E>::traits.rank > 0) &&
                       (tree_of<E>::traits.components == 0);

/// A `device_range` that can be written.
template <class E>
concept device_target = device_range<E> && tree_of<E>::writable && !std::is_const_v<std::remove_reference_t<E>>;

} // namespace detail

/// A range in host memory that can be passed over twice.
template <class R>
concept host_range = !std::derived_from<std::remove_cvref_t<R>, expression_base> && std::ranges::forward_range<R>;

namespace detail {

template <class From, class To>
concept copies_to = std::same_as<From, To> || (converts_to<From, To> && element<From> == element<To>);

template <class R, class T>
concept contiguous_of = std::ranges::contiguous_range<R> && std::same_as<std::ranges::range_value_t<R>, T>;

template <class R> std::size_t host_size(R& range) { return static_cast<std::size_t>(std::ranges::distance(range)); }

inline void check_copy_sizes(std::size_t from, std::size_t to) {
    if (from != to) fail<size_mismatch>({"cannot copy ", from, " elements to ", to});
}

/// The same where one side is a host range, which may differ from process to process.
template <class Tree> void check_copy_sizes(std::size_t from, std::size_t to, const Tree& device_side) {
    together(extent_of(device_side).ctx, 0, [&] { check_copy_sizes(from, to); });
}

/// Uninitialised host memory; a `std::vector<bool>` would not do.
template <class T> class host_buffer {
public:
    explicit host_buffer(std::size_t n) : data_(std::allocator<T>{}.allocate(n)), size_(n) {}
    host_buffer(const host_buffer&) = delete;
    host_buffer& operator=(const host_buffer&) = delete;
    ~host_buffer() { std::allocator<T>{}.deallocate(data_, size_); }

    [[nodiscard]] T* begin() const { return data_; }
    [[nodiscard]] T* end() const { return data_ + size_; }

private:
    T* data_;
    std::size_t size_;
};

/// Moves the elements of a node of one axis, each of `bytes`, to or from the host. Waits.
void read_node(statement& s, node_id from, void* to, std::size_t bytes);
void write_node(statement& s, const void* from, node_id to, std::size_t bytes);

/// Runs a statement that is a copy. Unlike a kernel, a copy may write a `CL_MEM_READ_ONLY` buffer, and read a
/// `CL_MEM_WRITE_ONLY` one.
void run_as_copy(statement& s);

template <class From, class To> void copy_by_statement(const From& from, const To& to) {
    statement s;
    add_assignment(s, to, from);
    run_as_copy(s);
}

/// Whether a tree only says where elements lie.
template <class Tree> inline constexpr bool is_memory = !aggregate_element<typename Tree::value_type>;
template <class T, bool Writable> inline constexpr bool is_memory<terminal<data_leaf<T, Writable>>> = true;
template <class T, bool ByColumns> inline constexpr bool is_memory<terminal<matrix_leaf<T, ByColumns>>> = true;
template <class Source, std::size_t Rank, bool Writable>
inline constexpr bool is_memory<terminal<reshape_leaf<Source, Rank, Writable>>> = is_memory<Source>;
template <class Source, std::size_t Rank, class Rule, bool Writable>
inline constexpr bool is_memory<terminal<axes_leaf<Source, Rank, Rule, Writable>>> = is_memory<Source>;

/// Adds whole elements, for the host to move. Aggregates give no node unless they lie side by side.
template <class Tree> node_id lower_whole(const Tree& e, statement& s) {
    if constexpr (!aggregate_element<typename Tree::value_type>) {
        return lower(e, s);
    } else if constexpr (is_memory<Tree>) {
        s.member = whole_element;
        const node_id whole = lower(e, s);
        return s.bytes_of(whole).data != nullptr ? whole : no_node;
    } else {
        return no_node;
    }
}

template <class Tree> void read_tree(const Tree& from, typename Tree::value_type* to) {
    using value = typename Tree::value_type;
    statement s;
    if (const node_id whole = lower_whole(from, s); whole != no_node)
        read_node(s, whole, to, sizeof *to);
    else if constexpr (aggregate_element<value>)
        if (const storage made = materialize<value>(from); made.ctx) download(made, 0, to, made.bytes());
}

template <class Tree> void write_tree(const typename Tree::value_type* from, const Tree& to) {
    using value = typename Tree::value_type;
    statement s;
    if (const node_id whole = lower_whole(to, s); whole != no_node) {
        write_node(s, from, whole, sizeof *from);
    } else if constexpr (aggregate_element<value>) {
        const extent known = extent_of(to);
        if (known.size.count() == 0) return;
        storage staged(*known.ctx, sizeof *from, known.size.count());
        upload(staged, 0, from, staged.bytes());
        copy_by_statement(tree_over<value>(std::move(staged)), to);
    }
}

template <class Range, class Tree> void copy_up(Range& from, const Tree& to) {
    using value = typename Tree::value_type;
    const std::size_t n = host_size(from);
    check_copy_sizes(n, shape_of(to).count(), to);
    if constexpr (contiguous_of<Range, value>) {
        write_tree(std::ranges::data(from), to);
    } else {
        const host_buffer<value> converted(n);
        value* next = converted.begin();
        for (auto&& x : from) std::construct_at(next++, convert_element<value, std::ranges::range_value_t<Range>>(x));
        write_tree(converted.begin(), to);
    }
}

/// Returns the iterator after the last element written.
template <class To, class Tree, class Out> Out copy_down(const Tree& from, Out out, std::size_t n) {
    using value = typename Tree::value_type;
    if constexpr (std::contiguous_iterator<Out> && std::same_as<To, value>) {
        if (n > 0) read_tree(from, std::to_address(out));
        return out + static_cast<std::ptrdiff_t>(n);
    } else {
        const host_buffer<value> read(n);
        read_tree(from, read.begin());
        for (const value& x : read) *out++ = convert_element<To>(x);
        return out;
    }
}

/// Elements that are only stored go in the order of their memory, so both sides have one layout.
template <class From, class To> void copy_through_host(const From& from, const To& to) {
    const auto in_order = [](const auto& e) {
        if constexpr (computable<typename From::value_type>)
            return flat_view<std::remove_cvref_t<decltype(e)>::writable>(e);
        else
            return host_order(e);
    };
    const host_buffer<typename From::value_type> read(shape_of(from).count());
    read_tree(in_order(from), read.begin());
    copy_up(read, in_order(to));
}

/// `to = from`, where both are of one context.
template <class From, class To> void copy_within(const From& from, const To& to) {
    if constexpr (computable<typename From::value_type>)
        copy_by_statement(from, to);
    else
        copy_through_host(from, to);
}

template <class From, class To> void copy_across(const From& from, const To& to) {
    const extent source = extent_of(from), target = extent_of(to);
    shape size = shape_of(from);
    agree(size, target.size);
    if (source.ctx == target.ctx)
        copy_within(from, to);
    else
        copy_through_host(from, to);
}

template <class T, bool Const, bool OfMatrix>
auto range_from(const device_iterator<T, Const, OfMatrix>& first, std::ptrdiff_t n) {
    const auto [data, start] = position_of(first);
    const selections<1> taken{{range(start, start + n)}};
    if constexpr (OfMatrix)
        return make_axes_view<1, !Const>(own_order<T>(data), taken);
    else
        return make_axes_view<1, !Const>(make_terminal(data_leaf<T>{data}), taken);
}

/// A part of a padded matrix takes a kernel to move, which needs elements that are numbers.
template <class I> inline constexpr bool is_device_iterator = false;
template <class T, bool Const, bool OfMatrix>
inline constexpr bool is_device_iterator<device_iterator<T, Const, OfMatrix>> = !OfMatrix || computable<T>;

/// The element type of an output iterator, or `Otherwise` for one such as `std::back_inserter` that tells none.
template <class Out, class Otherwise> struct written_by {
    using result = Otherwise;
};
template <std::indirectly_readable Out, class Otherwise> struct written_by<Out, Otherwise> {
    using result = std::iter_value_t<Out>;
};

} // namespace detail

/// Copies a host range to a container or a view, converting each element. Waits. Throws `size_mismatch`.
template <host_range From, detail::device_target To>
    requires detail::copies_to<std::ranges::range_value_t<From>, value_t<To>>
void copy(From&& from, To&& to, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    detail::copy_up(from, detail::host_order(detail::borrow_tree(to)));
}

/// Copies any expression to a host range, converting each element. Waits. Throws `size_mismatch`.
template <detail::device_range From, host_range To>
    requires detail::copies_to<value_t<From>, std::ranges::range_value_t<To>>
void copy(const From& from, To&& to, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    const auto source = detail::host_order(detail::borrow_tree(from));
    const std::size_t n = detail::shape_of(source).count();
    detail::check_copy_sizes(n, detail::host_size(to), source);
    detail::copy_down<std::ranges::range_value_t<To>>(source, std::ranges::begin(to), n);
}

/// Copies any expression to a container or a view. Waits if their contexts differ. Throws `size_mismatch`.
template <detail::device_range From, detail::device_target To>
    requires detail::copies_to<value_t<From>, value_t<To>> && (rank_of<From> == rank_of<To>) &&
             (expression<From> || rank_of<From> == 1 || std::same_as<From, std::remove_cvref_t<To>>)
void copy(const From& from, To&& to, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    detail::copy_across(detail::borrow_tree(from), detail::borrow_tree(to));
}

// NOLINTBEGIN(*-unnecessary-value-param): its parameters are those of `std::copy`, which it must beat

/// As `std::copy`, in one transfer, where either side is a vector's iterator. Throws `out_of_range`.
template <std::forward_iterator In, class Out>
    requires detail::is_device_iterator<In> || detail::is_device_iterator<Out>
Out copy(In first, In last, Out out) {
    const std::ptrdiff_t n = std::distance(first, last);
    if constexpr (!detail::is_device_iterator<Out>) {
        using written = typename detail::written_by<Out, std::iter_value_t<In>>::result;
        return detail::copy_down<written>(detail::range_from(first, n), out, static_cast<std::size_t>(n));
    } else {
        if constexpr (detail::is_device_iterator<In>)
            fusel::copy(detail::range_from(first, n), detail::range_from(out, n));
        else
            fusel::copy(std::ranges::subrange(first, last), detail::range_from(out, n));
        return out + n;
    }
}

// NOLINTEND(*-unnecessary-value-param)

/// The elements of an expression: a matrix's in its own order, and any other's row by row. Waits.
template <detail::device_range E>
[[nodiscard]] std::vector<value_t<E>> to_host(const E& e, detail::source_line line = detail::here()) {
    const detail::line_scope scope(line);
    std::vector<value_t<E>> values(detail::shape_of(detail::borrow_tree(e)).count());
    fusel::copy(e, values);
    return values;
}

} // namespace fusel

#ifndef FUSEL_COMPILED
#include <fusel/container/copy.ipp>
#endif
