#pragma once

#include <fusel/codegen/value_writer.hpp>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace fusel::detail {

inline constexpr std::string_view for_skeleton = R"(${results}
    ${unroll}
for (${I} ${i} = ${first}; ${i} < ${last}; ++${i}) {
        ${state}
        ${body}
    }
)";

inline constexpr std::string_view while_skeleton = R"(${results}
    while (true) {
        ${state}
        ${test}
        if (!${goes}) break;
        ${body}
    }
)";

inline constexpr std::string_view branch_skeleton = R"(${results}
    if (${condition}) {
        ${then}
    } else {
        ${otherwise}
    }
)";

/// Writes a loop or a branch for one lane. Its arguments are its bounds or its condition, then a loop's state, and then
/// what each region has captured. A region's inputs are a loop's index and state, and then what it has captured.
class control_flow_text {
public:
    static std::string for_loop(program_text& program, const function& f, const std::vector<std::string>& arguments,
                                const std::string& name) {
        control_flow_text loop(program, f, arguments, name, 2);
        const std::string i = name + "_i";
        loop.inputs_.push_back(i);
        const std::string results = loop.declare_results(true), state = loop.copy_state();
        return fill_holes(
            for_skeleton,
            {{"results", results},
             {"state", state},
             {"I", program.spell(f.parameters[0].of)},
             {"i", i},
             {"unroll", program.device.has_ptx && is_unrolled(f.dependencies[0]->trace) ? "#pragma unroll 16" : ""},
             {"first", arguments[0]},
             {"last", arguments[1]},
             {"body", loop.assigning(0)}});
    }

    static std::string while_loop(program_text& program, const function& f, const std::vector<std::string>& arguments,
                                  const std::string& name) {
        control_flow_text loop(program, f, arguments, name, 0);
        const std::string results = loop.declare_results(true), state = loop.copy_state();
        value_writer test = loop.region(0);
        return fill_holes(while_skeleton, {{"results", results},
                                           {"state", state},
                                           {"test", test.text},
                                           {"goes", test.lane(test.code.outputs[0].in[0], 0)},
                                           {"body", loop.assigning(1)}});
    }

    static std::string branch(program_text& program, const function& f, const std::vector<std::string>& arguments,
                              const std::string& name) {
        control_flow_text choice(program, f, arguments, name, 1);
        return fill_holes(branch_skeleton, {{"results", choice.declare_results(false)},
                                            {"condition", arguments[0]},
                                            {"then", choice.assigning(0)},
                                            {"otherwise", choice.assigning(1)}});
    }

private:
    program_text& program_;
    const function& flow_;
    const std::vector<std::string>& arguments_;
    const std::string& name_;
    std::size_t next_;                // of the arguments
    std::vector<std::string> inputs_; // that all regions have

    control_flow_text(program_text& program, const function& flow, const std::vector<std::string>& arguments,
                      const std::string& name, std::size_t leading)
        : program_(program), flow_(flow), arguments_(arguments), name_(name), next_(leading) {}

    [[nodiscard]] const small_vector<node>& results() const { return flow_.dependencies.back()->trace.outputs; }

    FUSEL_DETAIL_COLD std::string declare_results(bool are_state) {
        std::string text;
        for (std::size_t k = 0; k < results().size(); ++k)
            append(text, {program_.spell(results()[k].of), " ", name_, "_", k,
                          are_state ? " = " + arguments_[next_++] : "", ";\n"});
        return text;
    }

    /// A body may return its state in another order, so it reads a copy.
    FUSEL_DETAIL_COLD std::string copy_state() {
        std::string text;
        for (std::size_t k = 0; k < results().size(); ++k) {
            inputs_.push_back(concat({name_, "_now", k}));
            append(text, {"const ", program_.spell(results()[k].of), " ", inputs_.back(), " = ", name_, "_", k, ";\n"});
        }
        return text;
    }

    /// The regions must be written in their order.
    FUSEL_DETAIL_COLD value_writer region(std::size_t number) {
        const function& traced = *flow_.dependencies[number];
        value_writer body(program_, traced.trace);
        body.suffix = concat({"_", name_, "_", number});
        for (std::size_t id = 0; id < body.values.size(); ++id)
            if (const node& n = body.code.values[id]; n.kind == op::input)
                body.values[id] = {value_form::scalar, n.slot < inputs_.size()
                                                           ? inputs_[n.slot]
                                                           : arguments_[next_ + n.slot - inputs_.size()]};
        next_ += traced.parameters.size() - inputs_.size();
        body.write(needed_values(body.code, true, true));
        return body;
    }

    FUSEL_DETAIL_COLD std::string assigning(std::size_t number) {
        value_writer body = region(number);
        for (std::size_t k = 0; k < results().size(); ++k)
            append(body.text, {name_, "_", k, " = ", body.lane(body.code.outputs[k].in[0], 0), ";\n"});
        return std::move(body.text);
    }
};

} // namespace fusel::detail
