#pragma once

// Every copy has ended when it returns, whatever `blocking` says, and runs on its vector's own queues.

#include <vexcl/core/operations.hpp>

#include <span>
#include <utility>
#include <vector>

namespace vex {

using fusel::copy;

template <fusel::storable T> void copy(const fusel::vector<T>& from, T* to) {
    fusel::copy(from, std::span(to, from.size()));
}
template <fusel::storable T> void copy(const T* from, fusel::vector<T>& to) {
    fusel::copy(std::span(from, to.size()), to);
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
