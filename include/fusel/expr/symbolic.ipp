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

FUSEL_DETAIL_API trace::trace(bool is_region) : outer_(std::exchange(innermost_trace, this)), is_region_(is_region) {
    body.tracing = true;
}
FUSEL_DETAIL_API trace::~trace() { innermost_trace = outer_; }

FUSEL_DETAIL_API trace& trace::current() {
    if (innermost_trace == nullptr) fail_outside_trace();
    return *innermost_trace;
}

FUSEL_DETAIL_API node_id trace::use(const statement& s, std::uint64_t serial, node_id value) {
    if (&s != &current().body) fail_outside_trace();
    return current().reach(serial, value);
}

FUSEL_DETAIL_API node_id trace::reach(std::uint64_t owner, node_id value) {
    if (owner == serial) return value;
    if (!is_region_ || outer_ == nullptr) fail_outside_trace();
    value = outer_->reach(owner, value);
    for (std::size_t k = 0; k < captured.size(); ++k)
        if (captured[k] == value) return inputs_[inputs_.size() - captured.size() + k];
    captured.push_back(value);
    return add_input(outer_->body.nodes[value].of);
}

FUSEL_DETAIL_API node_id trace::add_input(type of) {
    return inputs_.push_back(body.add({.kind = array_op::input, .of = of, .word = inputs_.size()}, {}));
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
