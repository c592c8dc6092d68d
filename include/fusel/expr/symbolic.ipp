#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/base/stable_list.hpp>
#include <fusel/expr/symbolic.hpp>
#include <fusel/ir/simplify.hpp>
#include <fusel/plan/elementwise.hpp>

#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

namespace fusel::detail {

inline thread_local trace* innermost_trace = nullptr;

[[noreturn]] inline void fail_outside_trace() {
    fail<invalid_argument>({"a symbolic value is used outside the function that it was traced in"});
}

FUSEL_DETAIL_API trace::trace(number_history* history)
    : outer_(std::exchange(innermost_trace, this)), numbers_(history) {
    body.trace_number = add_number;
}
FUSEL_DETAIL_API trace::trace(region_t /*tag*/) : trace() { whole_ = outer_->whole_; }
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
    if (whole_ == this) fail_outside_trace();
    value = outer_->reach(owner, value);
    for (std::size_t k = 0; k < captured.size(); ++k)
        if (captured[k] == value) return inputs_[inputs_.size() - captured.size() + k];
    captured.push_back(value);
    return add_input(outer_->body.nodes[value].of);
}

FUSEL_DETAIL_API node_id trace::add_input(type of) {
    return inputs_.push_back(body.add_with({.kind = array_op::input, .of = of}, input_attributes{inputs_.size()}));
}

FUSEL_DETAIL_API node_id trace::add_number(type to, const host_number& value) {
    trace &innermost = current(), &whole = *innermost.whole_;
    const std::size_t argument = whole.numbers_.meet(to, value);
    if (argument == met_number::no_argument) return innermost.body.constant(to, value);
    if (argument == whole.number_inputs_.size()) whole.number_inputs_.push_back(whole.add_input(to));
    return innermost.reach(whole.serial, whole.number_inputs_[argument]);
}

FUSEL_DETAIL_COLD inline const function* function_of(const array_graph& body) {
    function made{.name = "traced", .result = body.nodes[body.outputs[0].node].of, .parameters = {}};
    small_vector<value_id> values(body.nodes.size());
    for (node_id id = 0; id < values.size(); ++id) {
        if (body.nodes[id].kind == array_op::input) made.parameters.push_back({body.nodes[id].of});
        if (body.nodes[id].kind != array_op::argument)
            values[id] = record_elementwise(made.trace, body, id, [&](node_id input) { return values[input]; });
    }
    for (const array_output& output : body.outputs)
        made.trace.outputs.push_back(
            {.kind = op::store, .of = body.nodes[output.node].of, .in = {values[output.node], no_value, no_value}});
    made.trace = simplify(made.trace);
    return intern(std::move(made));
}

/// The functions that traces have given, by their graphs. Finding one here costs far less than making it again.
class finished_traces {
public:
    const function* function_for(const array_graph& body) {
        const std::size_t hash = std::hash<std::string_view>{}(bytes_of(body.nodes));
        const std::lock_guard lock(mutex_);
        for (const entry& known : entries_.with_hash(hash))
            if (known.nodes == bytes_of(body.nodes) && known.attribute_words == bytes_of(body.attribute_words) &&
                known.outputs == bytes_of(body.outputs))
                return known.made;
        return entries_.with_hash(hash)
            .emplace_back(entry{std::string(bytes_of(body.nodes)), std::string(bytes_of(body.attribute_words)),
                                std::string(bytes_of(body.outputs)), function_of(body)})
            .made;
    }

private:
    struct entry {
        std::string nodes, attribute_words, outputs;
        const function* made;
    };

    std::mutex mutex_;
    hashed_lists<entry> entries_;

    template <class T, std::size_t N> static std::string_view bytes_of(const small_vector<T, N>& list) {
        static_assert(std::has_unique_object_representations_v<T>);
        return {reinterpret_cast<const char*>(list.data()), list.size() * sizeof(T)};
    }
};

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API const function* trace::finish() {
    if (!body.arrays.empty() || body.shapes.size() > 1)
        fail<invalid_argument>({"a traced function captured device data; pass that as an argument"});
    numbers_.remember();
    static auto& known = *new finished_traces; // static destructors may still trace
    return known.function_for(body);
}

} // namespace fusel::detail
