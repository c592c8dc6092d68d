#pragma once

#include <fusel/expr/views/permute.hpp>
#include <vexcl/core/operations.hpp>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <utility>

namespace vex {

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

template <std::size_t Rank> struct gslice;

namespace detail {

template <std::size_t Rank, class Source, bool Writable> struct slice_leaf {
    using value_type = typename Source::value_type;
    static constexpr fusel::detail::properties traits{.rank = 1, .components = Source::traits.components};
    static constexpr bool writable = Writable;

    Source source;
    gslice<Rank> slice;

    fusel::detail::node_id lower(fusel::detail::statement& s) const {
        return slice.flat_over(s, fusel::detail::lower(source, s));
    }

    /// The same elements, with the slice's axes.
    [[nodiscard]] auto with_axes() const {
        const auto rule = [own = slice](fusel::detail::statement& s, fusel::detail::node_id all) {
            return own.over(s, all);
        };
        return fusel::detail::compose<value_type, Rank>(rule, source);
    }
};

template <std::size_t Rank, class Source, bool Writable>
using slice_view = fusel::detail::terminal<slice_leaf<Rank, Source, Writable>>;

} // namespace detail

/// As `std::gslice`: the elements at `start` plus the sum of each index times its stride.
template <std::size_t Rank> struct gslice {
    std::size_t start = 0;
    std::array<std::size_t, Rank> length{};
    std::array<std::ptrdiff_t, Rank> stride{};

    gslice(std::size_t first, const fusel::detail::per_axis<std::size_t, Rank>& lengths,
           const fusel::detail::per_axis<std::ptrdiff_t, Rank>& strides)
        : start(first), length(lengths.values), stride(strides.values) {}

    template <std::integral I, std::integral J>
    gslice(std::size_t first, const I* lengths, const J* strides) : start(first) {
        for (std::size_t k = 0; k < Rank; ++k) {
            length[k] = static_cast<std::size_t>(lengths[k]);
            stride[k] = static_cast<std::ptrdiff_t>(strides[k]);
        }
    }

    [[nodiscard]] std::size_t size() const { return extent_gen<Rank>{length}.size(); }

    /// The view of one axis that has the chosen elements in their order; writable if `e` is. Throws
    /// `fusel::out_of_range`.
    template <fusel::operand E> auto operator()(E&& e) const {
        using leaf = detail::slice_leaf<Rank, fusel::detail::tree_of<E>, fusel::writable_expression<E>>;
        auto view = make_terminal(leaf{fusel::detail::as_tree(std::forward<E>(e)), *this});
        shape_of(view);
        return view;
    }

protected:
    // A slicer's slice lies in a row-major array, and so is a view of that. Others of several axes are gathered,
    // and so is one whose array has only the front of the slicer's box.
    bool is_boxed_ = false;
    std::array<std::size_t, Rank> box_{};
    std::array<fusel::detail::affine_map, Rank> paths_{};

    gslice() = default;

private:
    template <std::size_t, class, bool> friend struct detail::slice_leaf;

    /// Throws unless the indices that the `count` steps of a map reach are below `extent`.
    static void check_reach(fusel::detail::affine_map path, std::size_t count, std::size_t extent) {
        if (count == 0) return;
        fusel::detail::check_index(static_cast<std::size_t>(path.offset), extent);
        if (path.step != 0)
            fusel::detail::check_index(count - 1, extent / static_cast<std::size_t>(std::abs(path.step)) + 1);
        fusel::detail::check_index(
            static_cast<std::size_t>(path.offset + path.step * static_cast<std::int64_t>(count - 1)), extent);
    }

    /// Whether the slice is a view of the source in the shape of the box. Throws if it leaves that.
    [[nodiscard]] bool has_whole_box(const fusel::detail::shape& source) const {
        if (!is_boxed_) return false;
        const fusel::detail::shape box = fusel::detail::to_shape<Rank>(box_);
        check_countable(box);
        for (std::size_t k = 0; k < Rank; ++k) check_reach(paths_[k], length[k], box_[k]);
        return source.rank == 0 || box.count() <= source.count();
    }

    fusel::detail::node_id flat_over(fusel::detail::statement& s, fusel::detail::node_id all) const {
        using namespace fusel::detail;
        if (has_whole_box(s.shape_of(all))) return s.flatten(over(s, all));
        auto least = static_cast<std::int64_t>(start), greatest = least;
        for (std::size_t k = 0; k < Rank && size() > 0; ++k)
            (stride[k] < 0 ? least : greatest) += stride[k] * static_cast<std::int64_t>(length[k] - 1);
        all = detail::with_size(s, all, static_cast<std::size_t>(greatest) + 1);
        if (size() > 0)
            for (const std::int64_t i : {least, greatest})
                check_index(static_cast<std::size_t>(i), s.shape_of(all).count());
        if (Rank == 1) return along_axis(s, all, 0, {static_cast<std::int64_t>(start), stride[0]}, length[0]);
        node_id place = s.scalar(type::i64, number_of(start), 0);
        for (std::size_t k = 0; k < Rank; ++k)
            place = s.apply(interned<rows::plus>(), type::i64, place,
                            s.apply(interned<rows::times>(), type::i64, s.position(k, to_shape<Rank>(length)),
                                    s.scalar(type::i64, number_of(stride[k]), 0)));
        return add_gather(s, all, s.flatten(place), 0, boundary_rule::clamp, no_node);
    }

    fusel::detail::node_id over(fusel::detail::statement& s, fusel::detail::node_id all) const {
        using namespace fusel::detail;
        if (!has_whole_box(s.shape_of(all))) return s.reshape(flat_over(s, all), to_shape<Rank>(length));
        const shape box = to_shape<Rank>(box_);
        all = detail::with_size(s, all, box.count());
        axis_plan view{to_shape<Rank>(length)};
        for (std::size_t k = 0; k < Rank; ++k) view.routes[k] = {k, paths_[k]};
        return s.view(s.reshape(along_axis(s, all, 0, {}, box.count()), box), view);
    }
};

/// Sees a vector as a row-major array, as in `slice[range(1, 3)][2](x)`. Axes that get no index are whole.
template <std::size_t Rank, std::size_t Chosen = 0> class slicer : public gslice<Rank> {
public:
    std::array<std::size_t, Rank> dim{};

    slicer(const extent_gen<Rank>& size) : slicer(size.dim) {}
    template <std::integral I> slicer(const std::array<I, Rank>& lengths) : slicer(lengths.data()) {}

    template <std::integral I> slicer(const I* lengths) {
        for (std::size_t k = Rank, step = 1; k-- > 0; step *= dim[k]) {
            dim[k] = static_cast<std::size_t>(lengths[k]);
            this->stride[k] = static_cast<std::ptrdiff_t>(step);
        }
        this->is_boxed_ = true;
        this->box_ = this->length = dim;
    }

    /// Throws `fusel::invalid_argument` for a stride of 0, and `fusel::out_of_range` for one that leads away from the
    /// stop.
    slicer<Rank, Chosen + 1> operator[](const range& indices) const
        requires(Chosen < Rank)
    {
        slicer<Rank, Chosen + 1> next(dim);
        static_cast<gslice<Rank>&>(next) = *this;
        if (indices.whole) return next;
        if (indices.stride == 0) fusel::detail::fail<fusel::invalid_argument>({"a range needs a stride that is not 0"});
        const std::ptrdiff_t way = indices.stride > 0 ? indices.stop - indices.start : indices.start - indices.stop;
        if (way < 0)
            fusel::detail::fail<fusel::out_of_range>(
                {"a stride of ", indices.stride, " does not lead from ", indices.start, " to ", indices.stop});
        next.length[Chosen] = way == 0 ? 0 : static_cast<std::size_t>((way - 1) / std::abs(indices.stride) + 1);
        next.start += static_cast<std::size_t>(indices.start * next.stride[Chosen]);
        next.stride[Chosen] *= indices.stride;
        next.paths_[Chosen] = {indices.start, next.length[Chosen] > 1 ? indices.stride : 1};
        return next;
    }

private:
    template <std::size_t, std::size_t> friend class slicer;
};

} // namespace vex
