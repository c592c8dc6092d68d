#pragma once

#include <fusel/expr/assign.hpp>
#include <fusel/expr/shared_storage.hpp>

#include <array>
#include <optional>
#include <utility>

namespace fusel::detail {

/// A view whose `Rule` makes an `axis_plan` from the source's shape, or throws.
template <class Source, std::size_t Rank, class Rule, bool Writable> struct axes_leaf {
    using value_type = typename Source::value_type;
    static constexpr properties traits{.rank = Rank, .components = Source::traits.components};
    static constexpr bool writable = Writable;

    Source source;
    Rule rule;

    node_id lower(statement& s) const {
        const node_id inner = detail::lower(source, s);
        return s.view(inner, rule(s.sized(inner)));
    }
};

/// Makes the view, and checks it once now.
template <std::size_t Rank, bool Writable, class Source, class Rule> auto make_axes_view(Source source, Rule rule) {
    // A container knows its shape. Lowering it for that would take a loop over small arrays a third of its time.
    if constexpr (requires { leaf_in(source).stored_shape(); })
        rule(leaf_in(source).stored_shape());
    else
        rule(shape_of(source));
    return make_terminal(axes_leaf<Source, Rank, Rule, Writable>{std::move(source), rule});
}

} // namespace fusel::detail
