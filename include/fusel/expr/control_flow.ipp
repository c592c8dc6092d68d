#pragma once

#include <fusel/expr/control_flow.hpp>

#include <fusel/codegen/control_flow.hpp>

#include <utility>

namespace fusel::detail {

FUSEL_DETAIL_COLD FUSEL_DETAIL_API const function* control_flow::define(control_kind kind, node_id& last_argument) {
    function made{.name = "control", .result = regions_.back()->result, .parameters = {}, .dependencies = regions_};
    switch (kind) {
    case control_kind::for_loop: made.control = control_flow_text::for_loop; break;
    case control_kind::while_loop: made.control = control_flow_text::while_loop; break;
    case control_kind::branch: made.control = control_flow_text::branch; break;
    }
    if (kind != control_kind::branch)
        made.region_inputs = regions_.back()->trace.outputs.size() + (kind == control_kind::for_loop ? 1 : 0);
    for (const node_id argument : arguments_) {
        made.parameters.push_back({around_.body().nodes[argument].of});
        last_argument = around_.body().argument(argument, last_argument);
    }
    return intern(std::move(made));
}

} // namespace fusel::detail
