#pragma once

#include <fusel/ir/graph.hpp>

#include <cstddef>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace fusel::detail {

struct function_parameter {
    type of;
    bool is_pointer = false;
    std::string name{};

    bool operator==(const function_parameter&) const = default;
};

/// A user's function: OpenCL C text, or a traced graph whose outputs are its results.
struct function {
    std::string name;
    type result;
    std::vector<function_parameter> parameters;
    std::string body{};
    std::vector<const function*> dependencies{};
    graph trace{};
    /// The body for the CPU's schedule, of a function that loops over memory. A GPU's work-item then has one position,
    /// so that neighbours read neighbours.
    std::string serial_body{};

    bool operator==(const function&) const = default;

    [[nodiscard]] bool is_traced() const { return !trace.outputs.empty(); }
};

/// The process's one copy of a function, so that equal addresses mean equal content. It is never freed:
/// cached kernels are keyed by it, and static destructors may still call it.
inline const function* intern(function content) {
    struct table {
        std::mutex mutex;
        std::multimap<std::size_t, function> by_hash;
    };
    static auto& known = *new table;

    const std::size_t hash = std::hash<std::string>{}(content.body) ^ content.trace.hash();
    const std::lock_guard lock(known.mutex);
    for (auto [it, last] = known.by_hash.equal_range(hash); it != last; ++it)
        if (it->second == content) return &it->second;
    return &known.by_hash.emplace(hash, std::move(content))->second;
}

/// The function that `make` gives for a key, which is made only once. Each caller has keys of its own.
template <class Make> const function* intern_once(std::uint64_t key, Make make) {
    struct table {
        std::mutex mutex;
        std::map<std::uint64_t, const function*> by_key;
    };
    static auto& known = *new table;

    const std::lock_guard lock(known.mutex);
    const function*& found = known.by_key[key];
    if (found == nullptr) found = intern(make());
    return found;
}

/// Adds a call for one result of a function. Each argument is converted to its parameter's type.
inline value_id add_call(graph& code, const function& callee, const std::vector<value_id>& arguments, type of,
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

/// The arguments of a call node, first to last.
inline std::vector<value_id> arguments_of(const graph& code, const node& call) {
    std::vector<value_id> arguments;
    for (value_id link = call.in[1]; link != no_value; link = code.values[link].in[1])
        arguments.insert(arguments.begin(), code.values[link].in[0]);
    return arguments;
}

} // namespace fusel::detail
