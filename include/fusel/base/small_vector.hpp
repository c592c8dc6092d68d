#pragma once

#include <fusel/base/config.hpp>

#include <cstddef>
#include <cstring>
#include <initializer_list>
#include <new>
#include <vector>

namespace fusel::detail {

/// The part of a `small_vector` that knows no type.
class small_buffer {
public:
    small_buffer(const small_buffer&) = delete;
    small_buffer& operator=(const small_buffer&) = delete;

    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] bool empty() const { return size_ == 0; }
    void clear() { size_ = 0; }
    void pop_back() { --size_; }

protected:
    void* first_;
    void* heap_ = nullptr;
    std::size_t size_ = 0, capacity_;

    small_buffer(void* room, std::size_t capacity) : first_(room), capacity_(capacity) {}
    ~small_buffer() {
        if (heap_ != nullptr) ::operator delete(heap_);
    }

    FUSEL_DETAIL_NOINLINE void grow(std::size_t least, std::size_t element) {
        const std::size_t capacity = size_ == 0 ? least : 2 * least; // a copy gets no more than it needs
        void* larger = ::operator new(capacity * element);
        std::memcpy(larger, first_, size_ * element);
        if (heap_ != nullptr) ::operator delete(heap_);
        first_ = heap_ = larger;
        capacity_ = capacity;
    }
};

/// A list of plain data whose first `N` elements need no heap. Each type of `std::vector` costs every source file of a
/// user a hundred functions to compile; this costs a few.
template <class T, std::size_t N = 256 / sizeof(T) + 1>
class small_vector : public small_buffer { // NOLINT(*-sizeof-expression)
public:
    small_vector() : small_buffer(&room_, N) {}
    explicit small_vector(std::size_t count, const T& value = T()) : small_vector() { resize(count, value); }
    small_vector(std::initializer_list<T> values) : small_vector(values.begin(), values.end()) {}
    small_vector(const T* first, const T* last) : small_vector() {
        append(first, static_cast<std::size_t>(last - first));
    }
    small_vector(const small_vector& other) : small_vector(other.begin(), other.end()) {}
    small_vector& operator=(const small_vector& other) {
        if (this == &other) return *this;
        clear();
        append(other.begin(), other.size());
        return *this;
    }
    ~small_vector() = default;

    [[nodiscard]] T* data() const { return static_cast<T*>(first_); }
    [[nodiscard]] T* begin() const { return data(); }
    [[nodiscard]] T* end() const { return data() + size_; }
    [[nodiscard]] T& back() const { return data()[size_ - 1]; }
    T& operator[](std::size_t k) { return data()[k]; }
    const T& operator[](std::size_t k) const { return data()[k]; }

    /// Adds `count` elements that are not set, and returns the first.
    T* extend(std::size_t count) {
        if (size_ + count > capacity_) grow(size_ + count, element_bytes);
        size_ += count;
        return end() - count;
    }
    void append(const T* values, std::size_t count) {
        if (count > 0)
            std::memcpy(static_cast<void*>(extend(count)), static_cast<const void*>(values), count * element_bytes);
    }
    T& push_back(T value) { return *::new (static_cast<void*>(extend(1))) T(value); }

    FUSEL_DETAIL_NOINLINE void resize(std::size_t count, const T& value = T()) {
        if (count > size_)
            for (T* added = extend(count - size_); added != end(); ++added) ::new (static_cast<void*>(added)) T(value);
        size_ = count;
    }

    friend bool operator==(const small_vector& a, const small_vector& b) {
        for (std::size_t k = 0; a.size() == b.size() && k < a.size(); ++k)
            if (!(a[k] == b[k])) return false;
        return a.size() == b.size();
    }

private:
    static constexpr std::size_t element_bytes = sizeof(T); // NOLINT(*-sizeof-expression)
    alignas(T) unsigned char room_[N * element_bytes];      // NOLINT(*-avoid-c-arrays)
};

} // namespace fusel::detail
