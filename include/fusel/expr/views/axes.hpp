#pragma once

#include <fusel/expr/assign.hpp>
#include <fusel/expr/shared_storage.hpp>

#include <array>
#include <optional>
#include <utility>

namespace fusel::detail {

inline constexpr std::size_t no_axis = max_rank;

/// How a view lies over its source: along each axis of the source, the index is an affine map of one of its own.
struct axis_plan {
    struct route {
        std::size_t driver = no_axis; ///< the view's axis; without one, the map's offset is the index
        affine_map path;
    };
    shape size;
    std::array<route, max_rank> routes{};

    /// The plan of a view that changes nothing.
    static axis_plan same_as(const shape& source) {
        axis_plan plan{source};
        for (std::size_t axis = 0; axis < source.rank; ++axis) plan.routes[axis].driver = axis;
        return plan;
    }

    frame follow(statement& s, frame f, std::size_t source_rank) const {
        frame inner = f;
        for (std::size_t axis = 0; axis < source_rank; ++axis) {
            const route& r = routes[axis];
            inner.at[axis] = r.driver == no_axis ? s.fixed(r.path.offset) : s.affine(f.at[r.driver], r.path);
        }
        return inner;
    }

    /// Passes on the order in which the source is best walked.
    void suggest(extent& known, const extent& source) const {
        if (!source.reversed || size.rank < 2) return;
        const std::size_t fastest = routes[*source.reversed ? 0 : source.size.rank - 1].driver;
        known.prefer(fastest == no_axis ? *source.reversed : fastest == 0);
    }
};

/// A view whose `Rule` makes an `axis_plan` from the source's shape, or throws.
template <class Source, std::size_t Rank, class Rule, bool Writable> struct axes_leaf {
    using value_type = typename Source::value_type;
    static constexpr properties traits{.rank = Rank, .components = Source::traits.components};
    static constexpr bool writable = Writable;

    Source source;
    Rule rule;

    void measure(extent& known) const {
        const extent own = extent_within(source, known);
        const axis_plan plan = rule(own.size);
        agree(known.size, plan.size);
        plan.suggest(known, own);
    }

    value_id record(statement& s, frame f) const { return detail::record<value_type>(source, s, inner(s, f)); }
    place locate(statement& s, frame f) const { return leaf_in(source).locate(s, inner(s, f)); }

    [[nodiscard]] std::optional<byte_range> bytes() const
        requires(Rank == 1 && Source::traits.rank == 1)
    {
        const std::optional<byte_range> whole = bytes_of(source);
        const axis_plan::route route = rule(shape_of(source)).routes[0];
        if (!whole || whole->by_lines || route.driver != 0 || route.path.step != 1) return std::nullopt;
        return byte_range{whole->data, whole->first + static_cast<std::size_t>(route.path.offset) * sizeof(value_type)};
    }

    frame inner(statement& s, frame f) const { return rule(shape_of(source)).follow(s, f, Source::traits.rank); }
};

/// Makes the view, and checks it once now.
template <std::size_t Rank, bool Writable, class Source, class Rule> auto make_axes_view(Source source, Rule rule) {
    auto view = make_terminal(axes_leaf<Source, Rank, Rule, Writable>{std::move(source), rule});
    shape_of(view);
    return view;
}

} // namespace fusel::detail
