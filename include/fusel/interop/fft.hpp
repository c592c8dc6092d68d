#pragma once

// Discrete Fourier transforms, by VkFFT. The CMake target is fusel::fft.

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

/// The transform of dense rows along one axis, or all for `no_axis`. Its rank is 0 if it changes nothing.
inline fft_problem describe_fft(const shape& size, std::size_t along, type of, bool inverse) {
    fft_problem problem{of, inverse};
    std::size_t inner = 1;
    for (std::size_t axis = size.rank; axis-- > 0;) {
        const std::size_t length = size.extents[axis];
        if (along != no_axis && axis != along) {
            (axis > along ? inner : problem.batches) *= length;
        } else if (length > 1) {
            problem.skips_first = inner > 1;
            if (inner > 1) problem.extents.at(problem.rank++) = inner;
            problem.extents.at(problem.rank++) = length;
        }
    }
    return problem;
}

/// A transform. It is computed before the statement that uses it, on the heaviest part.
template <class Source> struct fft_leaf {
    using value_type = std::complex<as_floating<real_of<typename Source::value_type>>>;
    static constexpr properties traits{.rank = Source::traits.rank};

    Source source;
    std::size_t along;
    bool inverse;
    std::uint64_t serial = take_serials(1);

    void measure(extent& known) const {
        agree(known.size, shape_within(source, known));
        if (traits.rank > 1) known.prefer(false);
    }

    value_id record(statement& s, frame f) const {
        const shape size = shape_of(source);
        if (size.count() == 0) return record_constant(s.code, value_type{});
        const storage& result = s.once(serial, [&] { return compute(*s.ctx); });
        return s.read(op::load, result, type_of<value_type>, s.strided(f.at, size.rank, dense_strides(size)), false);
    }

    /// The values, row by row.
    [[nodiscard]] storage compute(context_state& ctx) const {
        const shape size = shape_of(source);
        fft_problem problem = describe_fft(size, along, type_of<value_type>, inverse);
        storage result = storage::on_part(ctx, ctx.lead, sizeof(value_type), size.count());
        const storage* from = whole_storage<value_type>(source);
        problem.in_place = from == nullptr || from->home != ctx.lead || problem.rank == 0 || !problem.is_smooth();
        if (problem.in_place) {
            statement s(&ctx, size);
            const frame f(s);
            s.write(op::store, {&result, type_of<value_type>, s.strided(f.at, size.rank, dense_strides(size))},
                    detail::record<value_type>(source, s, f));
            run(s);
            from = &result;
        }
        if (problem.rank > 0) run_fft(ctx, ctx.lead, problem, from->handle(ctx.lead), result.handle(ctx.lead));
        return result;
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
