#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/base/stable_list.hpp>
#include <fusel/ir/graph.hpp>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

namespace fusel::detail {

struct function_parameter {
    type of;
    bool is_pointer = false;
    std::string name{};
    std::size_t lanes = 1; ///< of a vector type; one that is passed by value has 0 in the parameters of its other lanes
    std::string own_type{}; ///< its name, if the user's text declares the type. Only other text can then pass it.

    bool operator==(const function_parameter&) const = default;
};

class program_text;
struct function;

/// Gives the statements of a loop or a branch on these arguments. They define `<name>_0` and so on as its results.
using control_writer = std::string (*)(program_text&, const function&, const std::vector<std::string>& arguments,
                                       const std::string& name);

/// A user's function: OpenCL C text, a traced graph whose outputs are its results, or a loop or a branch, whose
/// `dependencies` are the traced regions within it.
struct function {
    std::string name;
    type result;
    std::vector<function_parameter> parameters;
    std::string body{};
    small_vector<const function*> dependencies{};
    graph trace{};
    /// The body for the CPU's schedule, of a function that loops over memory. A GPU's work-item then has one position,
    /// so that neighbours read neighbours.
    std::string serial_body{};
    control_writer control = nullptr;
    std::size_t region_inputs = 0; ///< of a loop: its index and state, which each region takes before what it captures

    /// Of one of fusel's own functions in OpenCL C: gives a traced one with the same derivatives.
    const function* (*as_formula)(type) = nullptr;

    std::size_t result_lanes = 1;
    std::vector<std::string> preambles{}; ///< the user's text, of which each goes once before all functions
    std::string options{};                ///< the user's, for the compiler
    bool is_users_text = false;           ///< the body is not the library's own
    std::string own_result_type{};        ///< as `function_parameter::own_type`
    bool is_in_preamble = false;          ///< it has no body, since a preamble defines it under its name

    bool operator==(const function&) const = default;

    [[nodiscard]] bool is_traced() const { return !trace.outputs.empty(); }
};

/// The process's one copy of a function, so that equal addresses mean equal content. It is never freed:
/// cached kernels are keyed by it, and static destructors may still call it.
FUSEL_DETAIL_NOINLINE inline const function* intern(function content) {
    struct table {
        std::mutex mutex;
        hashed_lists<function> all;
    };
    static auto& known = *new table;

    const std::size_t hash = std::hash<std::string>{}(content.body) ^ content.trace.hash();
    const std::lock_guard lock(known.mutex);
    for (const function& f : known.all.with_hash(hash))
        if (f == content) return &f;
    return &known.all.with_hash(hash).emplace_back(std::move(content));
}

/// The function that `make` gives for a key, which is made only once. Each caller has keys of its own.
template <class Make> const function* intern_once(std::uint64_t key, Make make) {
    struct table {
        std::mutex mutex;
        small_vector<std::uint64_t> keys;
        small_vector<const function*> made;
    };
    static auto& known = *new table;

    const std::lock_guard lock(known.mutex);
    for (std::size_t k = 0; k < known.keys.size(); ++k)
        if (known.keys[k] == key) return known.made[k];
    known.made.push_back(intern(make()));
    known.keys.push_back(key);
    return known.made.back();
}

/// Adds a call for one result of a function. Each argument is converted to its parameter's type.
FUSEL_DETAIL_NOINLINE inline value_id add_call(graph& code, const function& callee,
                                               const small_vector<value_id>& arguments, type of,
                                               std::size_t result = 0) {
    value_id last = no_value;
    std::size_t k = 0;
    for (const value_id argument : arguments) {
        const value_id value = code.convert(argument, callee.parameters[k++].of);
        last = code.add({.kind = op::argument, .of = type::boolean, .in = {value, last, no_value}});
    }
    const value_id name = code.add({.kind = op::function, .of = type::boolean, .definition = &callee});
    return code.add({.kind = op::call, .of = of, .in = {name, last, no_value}, .slot = result});
}

/// Whether a graph has a loop or a branch of a traced function, whose course may differ from lane to lane.
FUSEL_DETAIL_NOINLINE inline bool has_control_flow(const graph& code) {
    for (const node& n : code.values)
        if (n.kind == op::function &&
            (n.defined_by<function>().control != nullptr || has_control_flow(n.defined_by<function>().trace)))
            return true;
    return false;
}

/// The arguments of a call node, first to last.
FUSEL_DETAIL_NOINLINE inline small_vector<value_id> arguments_of(const graph& code, const node& call) {
    small_vector<value_id> arguments;
    for (value_id link = call.in[1]; link != no_value; link = code.values[link].in[1])
        arguments.push_back(code.values[link].in[0]);
    std::reverse(arguments.begin(), arguments.end());
    return arguments;
}

} // namespace fusel::detail
