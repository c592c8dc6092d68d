#pragma once

// Discrete Fourier transforms, by VkFFT. The CMake target is fusel::fft.

#include <fusel/base/push_macros.inc>

#include <fusel/container/matrix.hpp>
#include <fusel/container/vector.hpp>
#include <fusel/expr/axis_reductions.hpp>
#include <fusel/interop/vkfft_plan.hpp>

#include <complex>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace fusel {

namespace detail {

/// An expression of one to three axes.
template <class E>
concept transformable = array_expression<E> && (rank_of<E> <= 3) && (tree_of<E>::traits.components == 0);

template <class Source> struct fft_leaf {
    using value_type = std::complex<as_floating<real_of<typename Source::value_type>>>;
    static constexpr properties traits{.rank = Source::traits.rank};

    Source source;
    std::size_t along;
    bool inverse;

    node_id lower(statement& s) const {
        const node_id values = detail::lower(source, s, type_of<value_type>);
        const shape size = s.sized(values);
        const std::array<std::int64_t, 2> numbers{static_cast<std::int64_t>(along), inverse ? 1 : 0};
        s.rules[array_op::transform].compute = compute_transform;
        s.libraries[static_cast<std::size_t>(library::fft)] = call_vkfft;
        return s.add({.kind = array_op::transform, .of = type_of<value_type>, .in = {values, no_node, no_node}}, size,
                     numbers.data(), numbers.size());
    }
};

template <class E> auto make_fft(E&& e, std::size_t along, bool inverse) {
    return make_terminal(fft_leaf<tree_of<E>>{as_tree(std::forward<E>(e)), along, inverse});
}

} // namespace detail

/// The transform over all axes, as a complex expression of the same shape: NumPy's `fftn`.
template <detail::transformable E> [[nodiscard]] auto fft(E&& e) {
    return detail::make_fft(std::forward<E>(e), detail::no_axis, false);
}

/// Its inverse, which divides by the number of elements.
template <detail::transformable E> [[nodiscard]] auto ifft(E&& e) {
    return detail::make_fft(std::forward<E>(e), detail::no_axis, true);
}

/// The transform along one axis. Throws `out_of_range` if there is no such axis.
template <detail::transformable E> [[nodiscard]] auto fft(E&& e, axis k) {
    detail::check_axis(k.value, rank_of<E>);
    return detail::make_fft(std::forward<E>(e), k.value, false);
}

/// Its inverse, which divides by the length of that axis.
template <detail::transformable E> [[nodiscard]] auto ifft(E&& e, axis k) {
    detail::check_axis(k.value, rank_of<E>);
    return detail::make_fft(std::forward<E>(e), k.value, true);
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
