#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/runtime/context.hpp>

#include <algorithm>
#include <cstddef>
#include <limits>
#include <type_traits>

namespace fusel {

namespace detail {
std::byte* allocate_pinned(context_state& ctx, std::size_t bytes);
void release_pinned(context_state& ctx, std::byte* start) noexcept;
} // namespace detail

/// An allocator of host memory that moves to and from the context's heaviest device at the bus's speed.
/// Allocating and freeing wait, and cost far more than `new`.
template <class T>
    requires std::is_object_v<T>
class pinned_allocator {
public:
    using value_type = T;
    using propagate_on_container_move_assignment = std::true_type;
    using propagate_on_container_swap = std::true_type;

    pinned_allocator() = default;
    explicit pinned_allocator(const fusel::context& ctx) : context_(ctx) {}
    template <class U> pinned_allocator(const pinned_allocator<U>& other) : context_(other.context()) {}

    /// Throws `out_of_memory`.
    [[nodiscard]] T* allocate(std::size_t n) {
        if (n > std::numeric_limits<std::size_t>::max() / sizeof(T))
            detail::fail<out_of_memory>({"cannot pin ", n, " elements of ", sizeof(T), " bytes"});
        return reinterpret_cast<T*>(
            detail::allocate_pinned(state_of(context_), std::max<std::size_t>(n * sizeof(T), 1)));
    }

    void deallocate(T* start, std::size_t /*n*/) noexcept {
        detail::release_pinned(state_of(context_), reinterpret_cast<std::byte*>(start));
    }

    [[nodiscard]] const fusel::context& context() const { return context_; }

    template <class U> bool operator==(const pinned_allocator<U>& other) const { return context_ == other.context(); }

private:
    fusel::context context_;
};

} // namespace fusel

#ifndef FUSEL_COMPILED
#include <fusel/runtime/pinned_allocator.ipp>
#endif

#include <fusel/base/pop_macros.inc>
