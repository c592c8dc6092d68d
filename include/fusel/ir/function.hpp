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

/// The arguments of a call node, first to last.
inline std::vector<value_id> arguments_of(const graph& code, const node& call) {
    std::vector<value_id> arguments;
    for (value_id link = call.in[1]; link != no_value; link = code.values[link].in[1])
        arguments.insert(arguments.begin(), code.values[link].in[0]);
    return arguments;
}

} // namespace fusel::detail
