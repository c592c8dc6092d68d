#pragma once

// Every copy has ended when it returns, whatever `blocking` says, and runs on its vector's own queues.

#include <vexcl/core/operations.hpp>

#include <algorithm>
#include <ranges>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace vex {

using fusel::copy;

namespace detail {

/// Elements that only the host can convert, such as the user's blocks in two precisions.
template <class From, class To>
concept assigned_on_host =
    !fusel::detail::copies_to<From, To> && std::is_class_v<To> && std::is_assignable_v<To&, const From&>;

template <class From, class To> void assign_each(const From& from, To& to) {
    fusel::detail::check_copy_sizes(std::ranges::size(from), std::ranges::size(to));
    std::copy(std::ranges::begin(from), std::ranges::end(from), std::ranges::begin(to));
}

} // namespace detail

template <class T, fusel::host_range To>
    requires detail::assigned_on_host<T, std::ranges::range_value_t<To>>
void copy(const fusel::vector<T>& from, To&& to) {
    detail::assign_each(fusel::to_host(from), to);
}

template <fusel::host_range From, class T>
    requires detail::assigned_on_host<std::ranges::range_value_t<From>, T>
void copy(const From& from, fusel::vector<T>& to) {
    std::vector<T> converted(to.size());
    detail::assign_each(from, converted);
    fusel::copy(converted, to);
}

template <class T, class Host> void copy(const fusel::vector<T>& from, Host* to) {
    vex::copy(from, std::span(to, from.size()));
}
template <class Host, class T> void copy(const Host* from, fusel::vector<T>& to) {
    vex::copy(std::span(from, to.size()), to);
}

template <class From, class To>
    requires requires(From&& from, To&& to) { vex::copy(from, to); }
void copy(From&& from, To&& to, bool /*blocking*/) {
    vex::copy(from, to);
}

template <std::forward_iterator In, class Out> Out copy(In first, In last, Out out, bool /*blocking*/) {
    return fusel::copy(std::move(first), std::move(last), std::move(out));
}

template <class From, class To>
    requires requires(From&& from, To&& to) { vex::copy(from, to); }
void copy(const std::vector<command_queue>& /*queues*/, From&& from, To&& to, bool /*blocking*/ = true) {
    vex::copy(from, to);
}

template <std::forward_iterator In, class Out>
Out copy(const std::vector<command_queue>& /*queues*/, In first, In last, Out out, bool /*blocking*/ = true) {
    return fusel::copy(std::move(first), std::move(last), std::move(out));
}

} // namespace vex
