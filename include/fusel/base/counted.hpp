#pragma once

#include <fusel/base/config.hpp>

#include <atomic>
#include <cstddef>

namespace fusel::detail {

/// The base of what a `counted_ptr` holds.
struct counted {
    mutable std::atomic<std::size_t> holders = 1;
};

/// A shared pointer that calls `retain(T*)` and `release(T*)`. Unlike the standard one it keeps no address of code, so
/// it outlives the plug-in that made it, and it adds little to each of a user's statements.
template <class T> class counted_ptr {
public:
    counted_ptr() = default;
    /// Takes over a new object.
    explicit counted_ptr(T* fresh) : object_(fresh) {}
    counted_ptr(const counted_ptr& other) : object_(other.object_) {
        if (object_ != nullptr) retain(object_);
    }
    counted_ptr(counted_ptr&& other) noexcept : object_(other.object_) { other.object_ = nullptr; }
    counted_ptr& operator=(counted_ptr other) noexcept {
        std::swap(object_, other.object_);
        return *this;
    }
    ~counted_ptr() {
        if (object_ != nullptr) release(object_);
    }

    [[nodiscard]] T* get() const { return object_; }
    T* operator->() const { return object_; }
    T& operator*() const { return *object_; }
    explicit operator bool() const { return object_ != nullptr; }

private:
    T* object_ = nullptr;
};

inline void add_holder(const counted& object) { object.holders.fetch_add(1, std::memory_order_relaxed); }

template <class T> void drop_holder(const T* object) {
    if (object->holders.fetch_sub(1, std::memory_order_acq_rel) == 1) delete object;
}

} // namespace fusel::detail
