#pragma once

#include <fusel/algorithm/histogram.hpp>
#include <fusel/plan/histogram.hpp>
#include <fusel/runtime/context_state.hpp>

#include <algorithm>
#include <cstddef>

namespace fusel::detail {

/// An element near an edge is compared with that, which is computed as NumPy's `linspace` does: the `fma` keeps the
/// product from being fused with the sum.
inline constexpr std::string_view bin_skeleton = R"(if (guess >= 0) return guess;
    if (!(x >= first && x <= last)) return bins;
    const ${T} whole = floor((x - first) * scale);
    long least = (long)fmax(whole - margin - 1, (${T})0), most = (long)fmin((double)whole + margin + 1, bins - 1.0);
    for (least = min(least, most); least < most;) {
        const long middle = (least + most + 1) / 2;
        if (x < (${T})(fma((double)middle, step, 0.0) + low)) most = middle - 1;
        else least = middle;
    }
    return least;)";

FUSEL_DETAIL_API const function* bin_function(type number) {
    return intern_once(static_cast<std::uint64_t>(number), [&] {
        function bin{.name = "bin",
                     .result = type::i32,
                     .parameters = {},
                     .body = fill_holes(bin_skeleton, {{"T", type_name(number)}})};
        for (const char* name : {"x", "first", "last", "scale", "margin"})
            bin.parameters.push_back({number, false, name});
        bin.parameters.insert(bin.parameters.end(), {{type::i32, false, "guess"},
                                                     {type::i32, false, "bins"},
                                                     {type::f64, false, "low"},
                                                     {type::f64, false, "step"}});
        return bin;
    });
}

FUSEL_DETAIL_API bool counts_locally(const context_state& ctx, std::size_t bins) {
    return std::all_of(ctx.parts.begin(), ctx.parts.end(),
                       [&](const auto& p) { return fits_local_memory(p->kernels->traits, bins); });
}

FUSEL_DETAIL_API storage run_tally(statement& s, node_id places, std::size_t bins, const reduction* sum) {
    s.rules.add(array_op::histogram, histogram_rule);
    const array_node counts{.kind = array_op::histogram, .of = type_of<std::size_t>, .in = {places, no_node, no_node}};
    return materialize(s, s.add(counts, shape::line(bins), histogram_attributes{sum}));
}

} // namespace fusel::detail
