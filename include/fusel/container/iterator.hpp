#pragma once

#include <fusel/container/element_reference.hpp>
#include <fusel/expr/cell.hpp>

#include <compare>
#include <cstddef>
#include <iterator>
#include <memory>
#include <type_traits>

namespace fusel {

/// A random-access iterator over a vector. Each access waits; `fusel::copy` moves a whole range at once.
template <storable T, bool Const> class vector_iterator {
public:
    using iterator_category = std::random_access_iterator_tag;
    using value_type = T;
    using difference_type = std::ptrdiff_t;
    using reference = std::conditional_t<Const, T, element_reference<T>>;
    using pointer = void;

    vector_iterator() = default;
    vector_iterator(std::shared_ptr<const detail::cell> source, std::size_t i)
        : source_(std::move(source)), index_(static_cast<difference_type>(i)) {}
    template <bool OtherConst>
        requires(Const && !OtherConst)
    vector_iterator(const vector_iterator<T, OtherConst>& other) : source_(other.source_), index_(other.index_) {}

    reference operator*() const { return element_reference<T>(source_, static_cast<std::size_t>(index_)); }
    reference operator[](difference_type n) const { return *(*this + n); }

    vector_iterator& operator+=(difference_type n) {
        index_ += n;
        return *this;
    }
    vector_iterator& operator-=(difference_type n) { return *this += -n; }
    vector_iterator& operator++() { return *this += 1; }
    vector_iterator& operator--() { return *this -= 1; }
    vector_iterator operator++(int) { return std::exchange(*this, *this + 1); }
    vector_iterator operator--(int) { return std::exchange(*this, *this - 1); }

    friend vector_iterator operator+(vector_iterator it, difference_type n) { return it += n; }
    friend vector_iterator operator+(difference_type n, vector_iterator it) { return it += n; }
    friend vector_iterator operator-(vector_iterator it, difference_type n) { return it -= n; }
    friend difference_type operator-(const vector_iterator& a, const vector_iterator& b) { return a.index_ - b.index_; }
    friend bool operator==(const vector_iterator& a, const vector_iterator& b) { return a.index_ == b.index_; }
    friend std::strong_ordering operator<=>(const vector_iterator& a, const vector_iterator& b) {
        return a.index_ <=> b.index_;
    }

    /// The vector, and the position in it.
    friend std::pair<detail::data_leaf<T>, std::int64_t> position_of(const vector_iterator& it) {
        return {{it.source_}, it.index_};
    }

private:
    friend class vector_iterator<T, true>;
    std::shared_ptr<const detail::cell> source_;
    difference_type index_ = 0;
};

} // namespace fusel
