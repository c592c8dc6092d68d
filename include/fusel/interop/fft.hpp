#pragma once

// Discrete Fourier transforms, by VkFFT. The CMake target is fusel::fft.

#include <fusel/base/push_macros.inc>
#include <fusel/expr/functions.hpp>
#include <fusel/expr/operators.hpp>
#include <fusel/expr/position.hpp>
#include <fusel/expr/views/pad.hpp>
#include <fusel/expr/views/roll.hpp>
#include <fusel/expr/views/slice.hpp>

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
concept transformable = number_expression<E> && (rank_of<E> <= 3) && (tree_of<E>::traits.components == 0);

/// Adds the transform of complex values along one axis or, for `no_axis`, along all.
inline node_id add_transform(statement& s, node_id values, std::size_t along, bool inverse) {
    if (is_reproducible(s))
        fail<unsupported>({"a Fourier transform is planned for its device, and so is not reproducible"});
    const shape size = s.sized(values);
    s.rules.add(array_op::transform, transform_rule);
    s.libraries[static_cast<std::size_t>(library::fft)] = call_vkfft;
    return s.add({.kind = array_op::transform, .of = s.nodes[values].of, .in = {values, no_node, no_node}}, size,
                 transform_attributes{along, inverse});
}

template <class Source> struct fft_leaf {
    using value_type = std::complex<as_floating<real_of<typename Source::value_type>>>;
    static constexpr properties traits{.rank = Source::traits.rank};

    Source source;
    std::size_t along;
    bool inverse;

    node_id lower(statement& s) const {
        return add_transform(s, detail::lower(source, s, type_of<value_type>), along, inverse);
    }
};

template <class E> auto make_fft(E&& e, std::size_t along, bool inverse) {
    return make_terminal(fft_leaf<tree_of<E>>{as_tree(std::forward<E>(e)), along, inverse});
}

/// Gives frequency `j` of `n` real numbers from `Z`, the transform of their pairs. The operands are `a = Z[j]`, its
/// mirror image `b = Z[-j]`, and `c = j / (n / 2)`. The result is `(a + conj(b) - i exp(-i pi c) (a - conj(b))) / 2`.
inline constexpr builtin unpaired =
    named("unpaired", {"xxs", operand_rule::floating, result_rule::same, "",
                       "(${a} + (${T})(${b}.x, -${b}.y) + complex_multiply_${P}((${T})(-sinpi(${c}), "
                       "-cospi(${c})), ${a} - (${T})(${b}.x, -${b}.y))) / 2",
                       ""});

/// Each two neighbours along axis `k`, of which there are `pairs`, as a complex number.
inline node_id paired(statement& s, node_id numbers, std::size_t k, const shape& pairs, type complex) {
    // An array whose pairs lie side by side is read as complex numbers, unless a cut between parts divides a pair.
    const bool is_last_axis = k + 1 == pairs.rank;
    const storage* whole = is_last_axis ? s.whole_storage(s.flatten(numbers)) : nullptr;
    const auto is_even = [](std::size_t cut) { return cut % 2 == 0; };
    const bool has_pairs_in_memory =
        whole != nullptr && std::all_of(whole->offsets.begin(), whole->offsets.end(), is_even);
    if (has_pairs_in_memory) return s.reshape(s.elements(*whole, complex), pairs);
    return s.apply(interned<make_complex>(), complex, along_axis(s, numbers, k, {0, 2}, pairs.extents[k]),
                   along_axis(s, numbers, k, {1, 2}, pairs.extents[k]));
}

/// The frequencies 0 to `n / 2` along axis `k` of real numbers, from `of_pairs`, the transform of their pairs. That has
/// the shape `pairs`, and was taken along axis `k` alone or, if `along` is `no_axis`, along all.
inline node_id add_unpaired_spectrum(statement& s, node_id of_pairs, const shape& pairs, std::size_t along,
                                     std::size_t k, type complex) {
    // Index `-j` is found by reversing each transformed axis, and then moving it on by one, so that index 0 stays.
    const std::size_t transformed_axes = along == no_axis ? ~std::size_t{0} : std::size_t{1} << k;
    const node_id reversed = s.view(of_pairs, backward{transformed_axes}(pairs));
    std::array<std::int64_t, max_rank> unmoved{}, back{};
    for (std::size_t axis = 0; axis < pairs.rank; ++axis) {
        const bool is_transformed = (transformed_axes >> axis & 1U) != 0;
        if (is_transformed) back[axis] = -1;
    }

    // There is one more frequency than there are pairs. For that one, both shifts wrap around.
    const std::size_t highest = pairs.extents[k];
    shape size = pairs;
    size.extents[k] = highest + 1;
    const type real = real_part(complex);
    const node_id share_of_highest = s.apply(interned<rows::over>(), real, s.convert(s.position(k, size), real),
                                             s.scalar(real, number_of(highest), 0));
    return s.apply(interned<unpaired>(), complex, s.shift(of_pairs, unmoved.data(), boundary_rule::wrap, no_node, size),
                   s.shift(reversed, back.data(), boundary_rule::wrap, no_node, size), share_of_highest);
}

/// Adds the transform of real numbers, with only those frequencies along axis `k` that are not negative. `along` is
/// `k`, or `no_axis` to transform all axes. An even length takes a transform of half as many complex numbers.
inline node_id add_real_transform(statement& s, node_id numbers, std::size_t along, std::size_t k, type complex) {
    const shape size = fixed_shape(s, numbers);
    const std::size_t n = size.extents[k];
    const bool can_be_paired = n % 2 == 0 && size.count() > 0;
    if (!can_be_paired) {
        const node_id spectrum = add_transform(s, s.convert(numbers, complex), along, false);
        const std::size_t kept = n == 0 ? 0 : n / 2 + 1;
        return along_axis(s, spectrum, k, {}, kept);
    }

    shape pairs = size;
    pairs.extents[k] = n / 2;
    const node_id as_complex = paired(s, s.convert(numbers, real_part(complex)), k, pairs, complex);
    const node_id of_pairs = add_transform(s, as_complex, along, false);
    return add_unpaired_spectrum(s, of_pairs, pairs, along, k, complex);
}

template <class E> auto real_transform(const E& e, std::size_t along, std::size_t k) {
    using complex = std::complex<as_floating<value_t<E>>>;
    return compose<complex, rank_of<E>>(
        [=](statement& s, node_id numbers) { return add_real_transform(s, numbers, along, k, type_of<complex>); }, e);
}

/// Makes `n` frequencies along axis `k` from those that are not negative, so that the real part of their inverse
/// transform is `irfft`. The negative frequencies are zeros, and their mirror images count twice instead. Only 0 and
/// `n / 2` are their own mirror images.
template <class E> auto one_sided_spectrum(const E& given_half, std::size_t n, std::size_t k) {
    if (n == 0 || n >= static_cast<std::size_t>(far_index))
        fail<invalid_argument>({"irfft cannot give ", static_cast<std::int64_t>(n), " numbers"});
    const auto filled = compose<value_t<E>, rank_of<E>>(
        [n, k](statement& s, node_id given) {
            const std::size_t count = std::min(s.sized(given).extents[k], n / 2 + 1);
            std::array<std::size_t, max_rank> before{}, after{};
            after[k] = n - count;
            return padded(s, along_axis(s, given, k, {}, count), before.data(), after.data(), boundary_rule::clamp,
                          s.constant(type_of<value_t<E>>, {type::i32}));
        },
        given_half);
    return fusel::where(axis_index(k) == 0 || 2 * axis_index(k) == static_cast<std::int64_t>(n), filled, 2 * filled);
}

/// Rolls the chosen axes, or else all, by half of their extents. `direction` is 1 or -1.
template <class E, class... K> auto rolled_by_half(const E& e, std::int64_t direction, K... chosen) {
    const std::size_t chosen_axes = (~std::size_t{0} & ... & bits_of(chosen, rank_of<E>));
    return compose<value_t<E>, rank_of<E>>(
        [=](statement& s, node_id source) {
            for (std::size_t k = 0; k < rank_of<E>; ++k) {
                const bool is_chosen = (chosen_axes >> k & 1U) != 0;
                if (!is_chosen) continue;
                const auto half_extent = static_cast<std::int64_t>(s.sized(source).extents[k] / 2);
                source = rolled(s, source, direction * half_extent, k);
            }
            return source;
        },
        e);
}

} // namespace detail

/// The transform over all axes, as a complex expression of the same shape: NumPy's `fftn`.
template <detail::transformable E> [[nodiscard]] auto fft(const E& e) {
    return detail::make_fft(e, detail::no_axis, false);
}

/// The inverse of `fft` over all axes, which divides by the number of elements.
template <detail::transformable E> [[nodiscard]] auto ifft(const E& e) {
    return detail::make_fft(e, detail::no_axis, true);
}

/// The transform along one axis. Throws `out_of_range` if there is no such axis.
template <detail::transformable E> [[nodiscard]] auto fft(const E& e, axis k) {
    return detail::make_fft(e, detail::resolve_axis(k.value, rank_of<E>), false);
}

/// The inverse of `fft` along one axis, which divides by the length of that axis.
template <detail::transformable E> [[nodiscard]] auto ifft(const E& e, axis k) {
    return detail::make_fft(e, detail::resolve_axis(k.value, rank_of<E>), true);
}

/// The transform of real numbers along an axis, of which it keeps the `n / 2 + 1` frequencies that are not negative.
template <detail::transformable E>
    requires detail::real_expression<E>
[[nodiscard]] auto rfft(const E& e, axis k) {
    const std::size_t along = detail::resolve_axis(k.value, rank_of<E>);
    return detail::real_transform(e, along, along);
}

/// The transform of real numbers over all axes, of which it halves the last: NumPy's `rfftn`.
template <detail::transformable E>
    requires detail::real_expression<E>
[[nodiscard]] auto rfft(const E& e) {
    return detail::real_transform(e, detail::no_axis, rank_of<E> - 1);
}

/// The inverse of `rfft`, which has `n` real numbers along the axis that was halved. Without `n`, `m` frequencies give
/// `2 * (m - 1)` numbers. Throws `invalid_argument` if that would be none.
template <detail::transformable E> [[nodiscard]] auto irfft(const E& e, detail::element_count n, axis k) {
    return fusel::real(
        fusel::ifft(detail::one_sided_spectrum(e, n.value, detail::resolve_axis(k.value, rank_of<E>)), k));
}

template <detail::transformable E> [[nodiscard]] auto irfft(const E& e, detail::element_count n) {
    return fusel::real(fusel::ifft(detail::one_sided_spectrum(e, n.value, rank_of<E> - 1)));
}

template <detail::transformable E, std::same_as<axis>... Along>
    requires(sizeof...(Along) <= 1)
[[nodiscard]] auto irfft(const E& e, Along... k) {
    const axis halved = std::array{k..., axis(rank_of<E> - 1)}[0]; // the given axis, or else the last
    const std::size_t frequencies = detail::borrow_tree(e).extent(halved.value);
    return fusel::irfft(e, 2 * (frequencies - 1), k...);
}

/// The frequency of each element of a transform of `n` samples that are `spacing` apart.
template <std::floating_point T = double>
[[nodiscard]] auto fftfreq(const context& ctx, detail::element_count n, T spacing = 1) {
    const auto i = iota(ctx, n);
    const auto count = static_cast<std::int64_t>(n.value);
    return fusel::cast<T>(fusel::where(i < (count + 1) / 2, i, i - count)) / (static_cast<T>(count) * spacing);
}

/// The frequency of each element of the `rfft` of `n` samples that are `spacing` apart.
template <std::floating_point T = double>
[[nodiscard]] auto rfftfreq(const context& ctx, detail::element_count n, T spacing = 1) {
    return fusel::cast<T>(iota(ctx, n.value / 2 + 1)) / (static_cast<T>(n.value) * spacing);
}

/// The view that has frequency 0 in the middle of each axis, or of `axis(k)` or `axes(...)`.
template <array_expression E, class... K>
    requires(sizeof...(K) <= 1) && ((detail::axis_count<K> > 0) && ...)
[[nodiscard]] auto fftshift(const E& e, K... chosen) {
    return detail::rolled_by_half(e, 1, chosen...);
}

/// The inverse of `fftshift`.
template <array_expression E, class... K>
    requires(sizeof...(K) <= 1) && ((detail::axis_count<K> > 0) && ...)
[[nodiscard]] auto ifftshift(const E& e, K... chosen) {
    return detail::rolled_by_half(e, -1, chosen...);
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
