#pragma once

#include <fusel/container/element_reference.hpp>
#include <fusel/expr/shared_storage.hpp>

#include <compare>
#include <cstddef>
#include <iterator>
#include <memory>
#include <type_traits>

namespace fusel {

/// A random-access iterator over a vector or a matrix. Each access waits; `fusel::copy` moves a whole range at once.
template <storable T, bool Const, bool OfMatrix = false> class device_iterator {
public:
    using iterator_category = std::random_access_iterator_tag;
    using value_type = T;
    using difference_type = std::ptrdiff_t;
    using reference = std::conditional_t<Const, T, element_reference<T>>;
    using pointer = void;

    device_iterator() = default;
    device_iterator(detail::storage_handle source, std::size_t i)
        : source_(std::move(source)), index_(static_cast<difference_type>(i)) {}
    template <bool OtherConst>
        requires(Const && !OtherConst)
    device_iterator(const device_iterator<T, OtherConst, OfMatrix>& other)
        : source_(other.source_), index_(other.index_) {}

    reference operator*() const {
        const detail::line_grid& grid = source_->current().grid;
        const auto i = static_cast<std::size_t>(index_);
        if (OfMatrix) detail::check_index(i, grid.lines * grid.length);
        return element_reference<T>(source_, grid.place_of(i));
    }
    reference operator[](difference_type n) const { return *(*this + n); }

    device_iterator& operator+=(difference_type n) {
        index_ += n;
        return *this;
    }
    device_iterator& operator-=(difference_type n) { return *this += -n; }
    device_iterator& operator++() { return *this += 1; }
    device_iterator& operator--() { return *this -= 1; }
    device_iterator operator++(int) { return std::exchange(*this, *this + 1); }
    device_iterator operator--(int) { return std::exchange(*this, *this - 1); }

    friend device_iterator operator+(device_iterator it, difference_type n) { return it += n; }
    friend device_iterator operator+(difference_type n, device_iterator it) { return it += n; }
    friend device_iterator operator-(device_iterator it, difference_type n) { return it -= n; }
    friend difference_type operator-(const device_iterator& a, const device_iterator& b) { return a.index_ - b.index_; }
    friend bool operator==(const device_iterator& a, const device_iterator& b) { return a.index_ == b.index_; }
    friend std::strong_ordering operator<=>(const device_iterator& a, const device_iterator& b) {
        return a.index_ <=> b.index_;
    }

    /// The container's data, and the position in it.
    friend std::pair<detail::storage_handle, std::int64_t> position_of(const device_iterator& it) {
        return {it.source_, it.index_};
    }

private:
    friend class device_iterator<T, true, OfMatrix>;
    detail::storage_handle source_;
    difference_type index_ = 0;
};

} // namespace fusel
