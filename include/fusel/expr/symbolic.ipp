#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/base/stable_list.hpp>
#include <fusel/expr/symbolic.hpp>
#include <fusel/ir/simplify.hpp>
#include <fusel/plan/elementwise.hpp>

#include <cstdint>
#include <cstring>
#include <memory>
#include <mutex>
#include <span>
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
    body_.trace_number = add_number;
}
FUSEL_DETAIL_API trace::trace(region_t /*tag*/) : trace() {
    whole_ = outer_->whole_;
    whole_->body(); // a region reads the graph around it, and may add to that
}
FUSEL_DETAIL_API trace::~trace() { innermost_trace = outer_; }

FUSEL_DETAIL_API trace& trace::current() {
    if (innermost_trace == nullptr) fail_outside_trace();
    return *innermost_trace;
}

FUSEL_DETAIL_API node_id trace::use(const statement& s, std::uint64_t serial, node_id value) {
    if (&s != &current().body_) fail_outside_trace();
    return current().reach(serial, value);
}

FUSEL_DETAIL_API node_id trace::reach(std::uint64_t owner, node_id value) {
    if (owner == serial) return value;
    if (whole_ == this) fail_outside_trace();
    value = outer_->reach(owner, value);
    for (std::size_t k = 0; k < captured.size(); ++k)
        if (captured[k] == value) return inputs_[inputs_.size() - captured.size() + k];
    captured.push_back(value);
    return add_input(outer_->body_.nodes[value].of);
}

FUSEL_DETAIL_API node_id trace::add_input(type of) {
    return inputs_.push_back(body_.add_with({.kind = array_op::input, .of = of}, input_attributes{inputs_.size()}));
}

FUSEL_DETAIL_API node_id trace::add_number(type to, const host_number& value) {
    trace &innermost = current(), &whole = *innermost.whole_;
    const std::size_t argument = whole.numbers_.meet(to, value);
    if (argument == met_number::no_argument) return innermost.body_.constant(to, value);
    if (argument == whole.number_inputs_.size()) whole.number_inputs_.push_back(whole.add_input(to));
    return innermost.reach(whole.serial, whole.number_inputs_[argument]);
}

FUSEL_DETAIL_API statement& trace::body() {
    if (tape_use_ == tape_use::replaying) stop_replaying();
    tape_use_ = tape_use::none;
    return body_;
}

FUSEL_DETAIL_API void trace::start_tape() {
    if (!numbers_.has_history()) return;
    first_node_count_ = body_.nodes.size();
    tape_use_ = tape_use::recording;

    // A parameter is wider than its type if the argument is a host number that needs it.
    const trace_tape* const tape = numbers_.previous_tape();
    if (tape == nullptr || tape->first_node_count != first_node_count_) return;
    if (std::memcmp(tape->graph.nodes.data(), body_.nodes.data(), first_node_count_ * sizeof(array_node)) != 0) return;
    tape_use_ = tape_use::replaying;
    unplayed_ = {tape->steps.data(), tape->steps.size()};
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API node_id trace::record(taped_operation operation, node_id result,
                                                             std::size_t numbers_after) {
    // A replay meets each number once, but one that a `float` cannot hold has been met twice.
    if (numbers_.count() != numbers_after) tape_use_ = tape_use::none;
    if (tape_use_ == tape_use::recording)
        recorded_.push_back({operation, result, static_cast<std::uint32_t>(body_.nodes.size())});
    return result;
}

/// Leaves the trace as if it had built and recorded the steps that it has replayed.
FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API void trace::stop_replaying() {
    const trace_tape& tape = *numbers_.previous_tape();
    tape_use_ = tape_use::recording;
    recorded_.append(tape.steps.data(), tape.steps.size() - unplayed_.size());
    if (recorded_.empty()) return;
    for (auto id = static_cast<node_id>(body_.nodes.size()); id < recorded_.back().node_count; ++id) {
        const array_node& n = tape.graph.nodes[id];
        if (n.kind == array_op::input) // after the parameters, each input is a changed number
            number_inputs_.push_back(add_input(n.of));
        else
            body_.add_words(n, tape.graph.more_words_of(id));
    }
}

/// A tape is replaced only together with the numbers, so that a function which takes turns between two courses
/// allocates nothing.
FUSEL_DETAIL_API void trace::leave_history(const function* made) {
    if (!numbers_.has_history()) return;
    const bool has_tape = tape_use_ == tape_use::recording;
    const bool has_first_tape = has_tape && numbers_.previous_tape() == nullptr;
    if (!has_first_tape && !numbers_.differs_from_history()) return;
    std::shared_ptr<const trace_tape> tape;
    if (has_tape)
        tape = std::make_shared<const trace_tape>(
            trace_tape{{recorded_.begin(), recorded_.end()}, body_, first_node_count_, made});
    numbers_.remember(std::move(tape));
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API const function* function_of(const array_graph& body) {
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

inline bool have_same_outputs(const array_graph& a, const array_graph& b) {
    for (std::size_t k = 0; k < a.outputs.size() && k < b.outputs.size(); ++k)
        if (a.outputs[k].node != b.outputs[k].node) return false;
    return a.outputs.size() == b.outputs.size();
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API const function* trace::finish() {
    if (tape_use_ == tape_use::replaying) {
        const trace_tape& tape = *numbers_.previous_tape();
        if (unplayed_.empty() && have_same_outputs(body_, tape.graph)) return tape.made;
        stop_replaying();
    }
    if (!body_.arrays.empty() || body_.shapes.size() > 1)
        fail<invalid_argument>({"a traced function captured device data; pass that as an argument"});
    static auto& known = *new finished_traces; // static destructors may still trace
    const function* const made = known.function_for(body_);
    leave_history(made);
    return made;
}

} // namespace fusel::detail
