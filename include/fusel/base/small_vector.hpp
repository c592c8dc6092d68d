#pragma once

#include <fusel/base/config.hpp>

#include <array>
#include <cstddef>
#include <cstring>

namespace fusel::detail {

/// The part of a `small_vector` that knows no type.
class small_buffer {
public:
    small_buffer(const small_buffer&) = delete;
    small_buffer& operator=(const small_buffer&) = delete;

    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] bool empty() const { return size_ == 0; }

protected:
    void* first_;
    void* heap_ = nullptr;
    std::size_t size_ = 0, capacity_;

    small_buffer(void* room, std::size_t capacity) : first_(room), capacity_(capacity) {}
    ~small_buffer() {
        if (heap_ != nullptr) ::operator delete(heap_);
    }

    FUSEL_DETAIL_COLD void grow(std::size_t least, std::size_t element) {
        void* larger = ::operator new(2 * least * element);
        std::memcpy(larger, first_, size_ * element);
        ::operator delete(heap_);
        first_ = heap_ = larger;
        capacity_ = 2 * least;
    }
};

/// A list of plain data whose first `N` elements need no heap.
template <class T, std::size_t N> class small_vector : public small_buffer {
public:
    small_vector() : small_buffer(&room_, N) {}

    [[nodiscard]] T* begin() const { return static_cast<T*>(first_); }
    [[nodiscard]] T* end() const { return begin() + size_; }
    T& operator[](std::size_t k) const { return begin()[k]; }

    /// Adds `count` elements that are not set, and returns the first.
    T* extend(std::size_t count) {
        if (size_ + count > capacity_) grow(size_ + count, element_bytes);
        size_ += count;
        return end() - count;
    }
    void push_back(const T& value) {
        std::memcpy(static_cast<void*>(extend(1)), static_cast<const void*>(&value), element_bytes);
    }
    void append(const T* values, std::size_t count) {
        if (count > 0)
            std::memcpy(static_cast<void*>(extend(count)), static_cast<const void*>(values), count * element_bytes);
    }
    void clear() { size_ = 0; }

private:
    static constexpr std::size_t element_bytes = sizeof(T); // NOLINT(*-sizeof-expression)
    alignas(T) std::array<std::byte, N * element_bytes> room_;
};

} // namespace fusel::detail
