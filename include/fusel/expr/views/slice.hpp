#pragma once

#include <fusel/expr/assign.hpp>
#include <fusel/expr/cell.hpp>

#include <concepts>
#include <cstdint>
#include <optional>
#include <utility>

namespace fusel {
namespace detail {

/// Every `step`th element from `start` to before `stop`.
struct stride {
    std::int64_t start, stop, step;

    /// Which elements of a source of `size` it takes, and how many.
    [[nodiscard]] std::pair<line, std::size_t> over(std::size_t size) const {
        if (step <= 0) fail<invalid_argument>({"a slice's step must be positive, not ", step, "; see reverse"});
        if (start < 0 || stop < start || std::cmp_greater(stop, size))
            fail<out_of_range>({"the slice from ", start, " to ", stop, " does not fit a size of ", size});
        const std::int64_t count = start == stop ? 0 : (stop - start - 1) / step + 1;
        return {{start, count > 1 ? step : 1}, static_cast<std::size_t>(count)};
    }
};

/// All elements, from the last to the first.
struct backward {
    [[nodiscard]] static std::pair<line, std::size_t> over(std::size_t size) {
        return {{static_cast<std::int64_t>(size) - 1, -1}, size};
    }
};

/// A view along a line through its source.
template <class Source, class Path, bool Writable> struct line_leaf {
    using value_type = typename Source::value_type;
    static constexpr properties traits = Source::traits | properties{};
    static constexpr bool writable = Writable;

    Source source;
    Path path;

    void measure(extent& known) const {
        agree(known.size, shape::line(path.over(shape_within(source, known).count()).second));
    }
    value_id record(statement& s, frame f) const { return detail::record<value_type>(source, s, inner(s, f)); }
    place locate(statement& s, frame f) const { return leaf_in(source).locate(s, inner(s, f)); }

    [[nodiscard]] std::optional<byte_range> bytes() const {
        const std::optional<byte_range> whole = bytes_of(source);
        if (!whole || taken().step != 1) return std::nullopt;
        return byte_range{whole->data, whole->first + static_cast<std::size_t>(taken().offset) * sizeof(value_type)};
    }

    [[nodiscard]] line taken() const { return path.over(shape_of(source).count()).first; }
    frame inner(statement& s, frame f) const { return {s.affine(f.at, taken()), f.component}; }
};

template <bool Writable, class Source, class Path> auto make_line_view(Source source, Path path) {
    auto view = make_terminal(line_leaf<Source, Path, Writable>{std::move(source), path});
    shape_of(view);
    return view;
}

} // namespace detail

/// Every `step`th element from `start` to before `stop`; writable if `e` is. Throws `out_of_range` for bounds that
/// do not fit, now and at each use, and `invalid_argument` for a step below 1.
template <array_expression E, std::integral Start, std::integral Stop, std::integral Step = int>
[[nodiscard]] auto slice(E&& e, Start start, Stop stop, Step step = 1) {
    const detail::stride path{static_cast<std::int64_t>(start), static_cast<std::int64_t>(stop),
                              static_cast<std::int64_t>(step)};
    return detail::make_line_view<writable_expression<E>>(detail::as_tree(std::forward<E>(e)), path);
}

/// The elements from the last to the first; writable if `e` is.
template <array_expression E> [[nodiscard]] auto reverse(E&& e) {
    return detail::make_line_view<writable_expression<E>>(detail::as_tree(std::forward<E>(e)), detail::backward{});
}

} // namespace fusel
