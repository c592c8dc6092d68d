#pragma once

// Copies to and from uBLAS's vectors and matrices, of either layout. They wait, and throw `size_mismatch`.

#include <fusel/base/push_macros.inc>

#include <fusel/interop/host_matrix.hpp>

#include <boost/numeric/ublas/fwd.hpp>

#include <concepts>
#include <type_traits>
#include <vector>

namespace fusel {

namespace detail {

template <class M>
concept ublas_matrix =
    std::derived_from<std::remove_cvref_t<M>,
                      boost::numeric::ublas::matrix_expression<typename std::remove_cvref_t<M>::expression_type>>;

/// One that `copy` does not take as a host range already.
template <class V>
concept ublas_vector =
    std::derived_from<std::remove_cvref_t<V>,
                      boost::numeric::ublas::vector_expression<typename std::remove_cvref_t<V>::expression_type>> &&
    !host_range<V>;

} // namespace detail

template <detail::ublas_matrix From, detail::device_target To>
    requires matrix_expression<To> && detail::converts_to<typename From::value_type, value_t<To>>
void copy(const From& from, To&& to) {
    detail::copy_from_host_matrix(
        from.size1(), from.size2(), [&](std::size_t i, std::size_t j) { return from(i, j); }, detail::borrow_tree(to));
}

template <matrix_expression From, detail::ublas_matrix To>
    requires detail::converts_to<value_t<From>, typename std::remove_cvref_t<To>::value_type>
void copy(const From& from, To&& to) {
    detail::copy_to_host_matrix(detail::borrow_tree(from), to.size1(), to.size2(),
                                [&](std::size_t i, std::size_t j) -> auto& { return to(i, j); });
}

template <detail::ublas_vector From, detail::device_target To>
    requires detail::converts_to<typename std::remove_cvref_t<From>::value_type, value_t<To>>
void copy(From&& from, To&& to) {
    std::vector<typename std::remove_cvref_t<From>::value_type> values(from.size());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = from(i);
    fusel::copy(values, to);
}

template <vector_expression From, detail::ublas_vector To>
    requires detail::converts_to<value_t<From>, typename std::remove_cvref_t<To>::value_type>
void copy(const From& from, To&& to) {
    std::vector<typename std::remove_cvref_t<To>::value_type> values(to.size());
    fusel::copy(from, values);
    for (std::size_t i = 0; i < values.size(); ++i) to(i) = values[i];
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
