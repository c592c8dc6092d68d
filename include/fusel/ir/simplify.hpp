#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/base/text.hpp>
#include <fusel/ir/function.hpp>
#include <fusel/ir/graph.hpp>
#include <utility>

namespace fusel::detail {

/// Which values the chosen outputs need. The elements of a reduction belong to the main pass, though its
/// result belongs to the epilogue.
FUSEL_DETAIL_COLD inline small_vector<char> needed_values(const graph& code, bool main_pass, bool epilogue) {
    small_vector<char> needed(code.values.size());
    const auto mark = [&](value_id id) {
        if (id != no_value) needed[id] = 1;
    };
    for (const node& output : code.outputs)
        if (is_epilogue_output(output.kind) ? epilogue : main_pass)
            for (const value_id id : output.in) mark(id);
    for (std::size_t id = needed.size(); id-- > 0;) {
        const node& n = code.values[id];
        if (n.kind == op::reduce && main_pass) mark(n.in[0]);
        if (needed[id] == 0) continue;
        for (std::size_t k = n.kind == op::reduce ? 1 : 0; k < n.in.size(); ++k) mark(n.in[k]);
    }
    return needed;
}

/// The values that `root` depends on.
FUSEL_DETAIL_COLD inline small_vector<char> needed_for(const graph& code, value_id root) {
    small_vector<char> needed(root + 1);
    needed[root] = 1;
    for (std::size_t id = needed.size(); id-- > 0;)
        for (const value_id input : code.values[id].in)
            if (needed[id] != 0 && input != no_value) needed[input] = 1;
    return needed;
}

/// Copies graphs into one in which equal values have one number and traced calls are inlined.
class value_numbering {
public:
    graph result;

    /// Returns the outputs of `source`, renumbered; `inputs` stand for its `op::input` nodes.
    FUSEL_DETAIL_COLD small_vector<node> take(const graph& source, const small_vector<value_id>& inputs) {
        const small_vector<char> needed = needed_values(source, true, true);
        small_vector<value_id> numbers(source.values.size(), no_value);
        const auto renumbered = [&](node n) {
            for (value_id& id : n.in)
                if (id != no_value) id = numbers[id];
            return n;
        };
        for (std::size_t id = 0; id < numbers.size(); ++id) {
            if (needed[id] == 0) continue;
            const node& n = source.values[id];
            numbers[id] = n.kind == op::input && !inputs.empty() ? inputs[n.slot] : number(renumbered(n));
        }
        small_vector<node> outputs = source.outputs;
        for (node& output : outputs) output = renumbered(output);
        return outputs;
    }

private:
    struct known_value {
        node original;
        value_id number, earlier; // the latter is the next in `known_` with the same hash
    };
    small_vector<known_value> known_;
    small_vector<value_id> newest_ = small_vector<value_id>(1024, no_value); // by hash

    FUSEL_DETAIL_COLD value_id number(const node& n) {
        const std::size_t hash = hash_of(n) % newest_.size();
        for (value_id k = newest_[hash]; k != no_value; k = known_[k].earlier)
            if (known_[k].original == n) return known_[k].number;
        const function* callee = n.kind == op::call ? &result.values[n.in[0]].defined_by<function>() : nullptr;
        const value_id id = callee != nullptr && callee->is_traced()
                                ? take(callee->trace, arguments_of(result, n))[n.slot].in[0]
                                : result.add(n);
        known_.push_back({n, id, std::exchange(newest_[hash], static_cast<value_id>(known_.size()))});
        return id;
    }
};

/// A copy of a graph with every value computed once.
FUSEL_DETAIL_COLD inline graph simplify(const graph& code) {
    value_numbering numbering;
    numbering.result.outputs = numbering.take(code, {});
    return numbering.result;
}

} // namespace fusel::detail
