#pragma once

#include <fusel/expr/views/permute.hpp>
#include <fusel/expr/views/reshape.hpp>
#include <fusel/expr/views/slice.hpp>
#include <fusel/interop/compat/vexcl/operations.hpp>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <utility>

namespace vex {

/// `permutation(indices)(x)` is the view whose element `i` is `x[indices[i]]`.
template <fusel::vector_expression I> auto permutation(const I& indices) {
    return [kept = fusel::detail::as_tree(indices)]<fusel::array_expression E>(E&& e) {
        return fusel::permute(std::forward<E>(e), kept);
    };
}

/// Indices of one axis. Note that the stride is in the middle. Without bounds, it is the whole axis.
struct range {
    std::ptrdiff_t start = 0, stride = 1, stop = 0;
    bool whole = false;

    constexpr range() : whole(true) {}
    constexpr range(std::integral auto i) : range(i, i + 1) {}
    constexpr range(std::integral auto first, std::integral auto end) : range(first, 1, end) {}
    constexpr range(std::integral auto first, std::integral auto step, std::integral auto end)
        : start(static_cast<std::ptrdiff_t>(first)), stride(static_cast<std::ptrdiff_t>(step)),
          stop(static_cast<std::ptrdiff_t>(end)) {}
};

inline constexpr range _{}; // NOLINT(*-reserved-identifier, *-identifier-naming)

template <std::size_t Rank> struct extent_gen {
    std::array<std::size_t, Rank> dim{};

    constexpr extent_gen<Rank + 1> operator[](std::size_t n) const {
        extent_gen<Rank + 1> longer;
        std::copy(dim.begin(), dim.end(), longer.dim.begin());
        longer.dim.back() = n;
        return longer;
    }

    [[nodiscard]] constexpr std::size_t size() const {
        std::size_t n = 1;
        for (const std::size_t length : dim) n *= length;
        return n;
    }
};

/// `extents[rows][cols]`.
inline constexpr extent_gen<0> extents{};

/// Sees a vector as a row-major array. `slice[range(1, 3)][2](x)` is a view of one axis, of the chosen elements in
/// their order. Axes that get no index are whole.
template <std::size_t Rank, std::size_t Chosen = 0> class slicer {
public:
    slicer(const extent_gen<Rank>& size) : size_(size) {}
    template <std::integral I> slicer(const std::array<I, Rank>& lengths) : slicer(lengths.data()) {}
    template <std::integral I> slicer(const I* lengths) { std::copy_n(lengths, Rank, size_.dim.begin()); }

    slicer<Rank, Chosen + 1> operator[](const range& indices) const
        requires(Chosen < Rank)
    {
        slicer<Rank, Chosen + 1> next(size_);
        next.ranges_ = ranges_;
        next.ranges_[Chosen] = indices;
        return next;
    }

    /// Throws as `fusel::slice` does.
    template <fusel::vector_expression E> auto operator()(E&& e) const {
        return [&]<std::size_t... K>(std::index_sequence<K...>) {
            return fusel::flatten(fusel::view(
                fusel::reshape(fusel::slice(std::forward<E>(e), 0, size_.size()), size_.dim[K]...), along(K)...));
        }(std::make_index_sequence<Rank>{});
    }

private:
    template <std::size_t, std::size_t> friend class slicer;

    extent_gen<Rank> size_;
    std::array<range, Rank> ranges_{};

    [[nodiscard]] fusel::range along(std::size_t axis) const {
        const range& r = ranges_[axis];
        return r.whole ? fusel::range(0, size_.dim[axis]) : fusel::range(r.start, r.stop, r.stride);
    }
};

} // namespace vex
