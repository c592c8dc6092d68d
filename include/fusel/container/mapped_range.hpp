#pragma once

#include <fusel/expr/element.hpp>
#include <fusel/runtime/storage.hpp>

#include <cstddef>
#include <memory>
#include <type_traits>

namespace fusel {
namespace detail {

/// Maps part `d` into host memory, and waits. The last copy of the result unmaps it.
std::shared_ptr<void> map_part(const storage& data, std::size_t d, bool writable);

} // namespace detail

/// One part of a vector in host memory, until the range dies. Run no statement on the vector meanwhile.
template <class T>
    requires storable<std::remove_const_t<T>>
class mapped_range {
public:
    using value_type = std::remove_const_t<T>;

    mapped_range(const detail::storage& data, std::size_t d)
        : mapping_(detail::map_part(data, d, !std::is_const_v<T>)), size_(data.part_size(d)) {}

    [[nodiscard]] T* data() const { return static_cast<T*>(mapping_.get()); }
    [[nodiscard]] std::size_t size() const { return mapping_ ? size_ : 0; }
    [[nodiscard]] bool empty() const { return size() == 0; }
    [[nodiscard]] T* begin() const { return data(); }
    [[nodiscard]] T* end() const { return data() + size(); }

    /// Throws `out_of_range`.
    [[nodiscard]] T& operator[](std::size_t i) const {
        if (i >= size()) detail::fail<out_of_range>({"index ", i, " is outside a part of size ", size()});
        return data()[i];
    }

private:
    std::shared_ptr<void> mapping_;
    std::size_t size_;
};

} // namespace fusel

#ifndef FUSEL_COMPILED
#include <fusel/container/mapped_range.ipp>
#endif
