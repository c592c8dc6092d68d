#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/expr/symbolic.hpp>
#include <fusel/ir/simplify.hpp>
#include <fusel/plan/elementwise.hpp>

#include <cstdint>
#include <utility>

namespace fusel::detail {

inline thread_local trace* innermost_trace = nullptr;

[[noreturn]] inline void fail_outside_trace() {
    fail<invalid_argument>({"a symbolic value is used outside the function that it was traced in"});
}

FUSEL_DETAIL_API trace::trace() : outer_(std::exchange(innermost_trace, this)) { body.tracing = true; }
FUSEL_DETAIL_API trace::~trace() { innermost_trace = outer_; }

FUSEL_DETAIL_API trace& trace::current() {
    if (innermost_trace == nullptr) fail_outside_trace();
    return *innermost_trace;
}

FUSEL_DETAIL_API void trace::check_use(const statement& s, std::uint64_t serial) {
    if (&s != &current().body || serial != current().serial) fail_outside_trace();
}

FUSEL_DETAIL_API node_id trace::add_input(type of) {
    return body.add({.kind = array_op::input, .of = of, .word = inputs_++}, {});
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API const function* trace::finish() {
    if (!body.arrays.empty() || body.shapes.size() > 1)
        fail<invalid_argument>({"a traced function captured device data; pass that as an argument"});
    function made{.name = "traced", .result = body.nodes[body.outputs[0].value].of, .parameters = {}};
    small_vector<value_id> values(body.nodes.size());
    for (node_id id = 0; id < values.size(); ++id) {
        if (body.nodes[id].kind == array_op::input) made.parameters.push_back({body.nodes[id].of});
        if (body.nodes[id].kind != array_op::argument)
            values[id] = record_elementwise(made.trace, body, id, [&](node_id input) { return values[input]; });
    }
    for (const array_output& output : body.outputs)
        made.trace.outputs.push_back(
            {.kind = op::store, .of = body.nodes[output.value].of, .in = {values[output.value], no_value, no_value}});
    made.trace = simplify(made.trace);
    return intern(std::move(made));
}

} // namespace fusel::detail
