#pragma once

#include <fusel/algorithm/signals.hpp>
#include <fusel/expr/symbolic.hpp>
#include <fusel/plan/filter.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace fusel::detail {

/// A filter of up to this many weights is written out, and so fuses with its statement. A larger one has its own
/// kernel.
inline constexpr std::size_t most_fused_weights = 27;

inline node_id filtered_in_own_kernel(statement& s, node_id source, node_id weights,
                                      const std::array<std::size_t, max_rank>& before, boundary_rule rule,
                                      node_id outside) {
    const shape size = fixed_shape(s, source), taps = fixed_shape(s, weights);
    std::array<std::size_t, max_rank> after{};
    for (std::size_t k = 0; k < size.rank; ++k) after[k] = taps.extents[k] - 1 - before[k];
    const node_id wider = padded(s, source, before.data(), after.data(), rule, outside);
    s.rules.add(array_op::filter, filter_rule);
    return s.add({.kind = array_op::filter, .of = s.nodes[wider].of, .in = {wider, weights, no_node}}, size);
}

FUSEL_DETAIL_API node_id filtered(statement& s, node_id source, node_id weights,
                                  const std::array<std::size_t, max_rank>& before, boundary_rule rule,
                                  node_id outside) {
    const shape size = fixed_shape(s, source), taps = fixed_shape(s, weights);
    if (taps.count() == 0) fail<invalid_argument>({"a filter needs at least one weight"});
    if (size.count() == 0) return source;
    if (taps.count() > most_fused_weights) return filtered_in_own_kernel(s, source, weights, before, rule, outside);

    const type of = s.nodes[source].of;
    node_id total = s.constant(of, {type::i32});
    for (std::size_t tap = 0; tap < taps.count(); ++tap) {
        axis_plan one_weight;
        std::array<std::int64_t, max_rank> distances{};
        for (std::size_t k = size.rank, rest = tap; k-- > 0; rest /= taps.extents[k]) {
            const auto index = static_cast<std::int64_t>(rest % taps.extents[k]);
            one_weight.routes[k].path = {index, 0};
            distances[k] = index - static_cast<std::int64_t>(before[k]);
        }
        const node_id element = s.shift(source, distances.data(), rule, outside);
        total = s.apply(interned<add_weighted>(), of, element, s.view(weights, one_weight), total);
    }
    return total;
}

/// The first formula is NumPy's. Between finite points, its slope may leave the type's range although the result does
/// not. Beside an infinite point, NumPy tries the other end too.
inline constexpr std::string_view interpolation_skeleton = R"(if (isnan(x)) return x;
    if (x == x0 || x0 == x1) return y0;
    const ${T} run = x1 - x0, rise = y1 - y0, slope = rise / run, from_left = slope * (x - x0) + y0;
    if (isfinite(from_left) && fabs(slope) >= ${least_normal}) return from_left;
    if (isfinite(x0) && isfinite(x1) && isfinite(y0) && isfinite(y1)) {
        const ${T} share = isfinite(run) ? (x - x0) / run : (x / 2 - x0 / 2) / (x1 / 2 - x0 / 2);
        return isfinite(rise) ? y0 + share * rise : y0 * (1 - share) + y1 * share;
    }
    if (!isnan(from_left)) return from_left;
    return y0 == y1 ? y0 : slope * (x - x1) + y1;)";

/// The straight line itself, without the care for extreme numbers, for its derivatives.
inline const function* interpolation_formula(type real) {
    statement body;
    std::array<node_id, 5> inputs{};
    for (std::size_t k = 0; k < inputs.size(); ++k)
        inputs[k] = body.add_with({.kind = array_op::input, .of = real}, input_attributes{k});
    const auto [x, x0, x1, y0, y1] = inputs;
    const auto minus = [&](node_id a, node_id b) { return body.apply(interned<rows::minus>(), real, a, b); };
    const node_id share = body.apply(interned<rows::over>(), real, minus(x, x0), minus(x1, x0));
    const node_id on_line = body.apply(interned<rows::fma_row>(), real, share, minus(y1, y0), y0);
    const node_id is_one_point = body.apply(interned<rows::equal>(), type::boolean, x0, x1);
    body.outputs.push_back({body.apply(interned<choose>(), real, is_one_point, y0, on_line)});
    return function_of(body);
}

inline const function* interpolation_function(type real) {
    return intern_once(static_cast<std::uint64_t>(real), [&] {
        function made{
            .name = "interpolate",
            .result = real,
            .parameters = {},
            .body = fill_holes(interpolation_skeleton,
                               {{"T", type_name(real)}, {"least_normal", real == type::f32 ? "FLT_MIN" : "DBL_MIN"}})};
        made.as_formula = interpolation_formula;
        for (const char* name : {"x", "x0", "x1", "y0", "y1"}) made.parameters.push_back({real, false, name});
        return made;
    });
}

FUSEL_DETAIL_API node_id interpolated(statement& s, type of, std::array<node_id, 5> operands) {
    if (is_complex(of)) {
        const type real = real_part(of);
        const auto of_part = [&](const builtin* part) {
            const node_id y0 = s.apply(part, real, s.convert(operands[3], of));
            const node_id y1 = s.apply(part, real, s.convert(operands[4], of));
            return interpolated(s, real, {operands[0], operands[1], operands[2], y0, y1});
        };
        const node_id real_value = of_part(interned<rows::real_row>());
        return s.apply(interned<make_complex>(), of, real_value, of_part(interned<rows::imag_row>()));
    }
    node_id last = no_node;
    for (const node_id operand : operands) last = s.argument(s.convert(operand, of), last);
    return s.call(interpolation_function(of), 0, of, last);
}

} // namespace fusel::detail
