#pragma once

#include <vexcl/vector_view.hpp>

#include <utility>

namespace vex {
namespace detail {

/// `p + i`, which is only read and written through.
template <class Data, class Offset> struct moved_pointer {
    Data data;
    Offset offset;

    auto operator*() const { return vex::permutation(offset)(Data(data)); }
    template <fusel::operand I> auto operator[](const I& i) const { return *(*this + i); }
    template <fusel::operand I> auto operator+(const I& i) const {
        return moved_pointer<Data, decltype(offset + i)>{data, offset + i};
    }
    template <fusel::operand I> auto operator-(const I& i) const {
        return moved_pointer<Data, decltype(offset - i)>{data, offset - i};
    }
};

} // namespace detail

/// A whole vector: the argument of a function that takes a pointer, and in a formula `p[i]` or `*(p + i)`.
template <class T> struct vector_pointer : fusel::detail::pointer_argument<T> {
    template <fusel::operand I> auto operator+(const I& i) const {
        using namespace fusel::detail;
        return detail::moved_pointer<terminal<data_leaf<T>>, tree_of<const I&>>{
            make_terminal(data_leaf<T>{this->source}), as_tree(i)};
    }
    template <fusel::operand I> friend auto operator+(const I& i, const vector_pointer& p) { return p + i; }
    template <fusel::operand I> auto operator[](const I& i) const { return *(*this + i); }
    auto operator*() const { return (*this)[0]; }
};

template <fusel::computable T> vector_pointer<T> raw_pointer(const fusel::vector<T>& x) { return {fusel::pointer(x)}; }

/// Both read global memory, whose cache serves as the constant one would.
template <fusel::computable T> vector_pointer<T> constant_pointer(const fusel::vector<T>& x) {
    return vex::raw_pointer(x);
}
template <fusel::computable T> auto constant(const fusel::vector<T>& x) { return fusel::detail::as_tree(x); }

} // namespace vex
