#pragma once

#include <fusel/codegen/value_writer.hpp>
#include <fusel/expr/traced.hpp>
#include <vexcl/core/function.hpp>

#include <cstddef>
#include <ostream>
#include <string>
#include <vector>

namespace vex {
namespace detail {

/// What a thread is recording.
struct recording {
    std::ostream* text = nullptr;
    std::size_t variables = 0;
    std::vector<const fusel::detail::function*> functions{}; ///< that the text calls
    std::vector<std::string> inputs{};                       ///< of the statement that is being written

    static recording& current() {
        static thread_local recording own;
        return own;
    }
};

/// A variable of the recorded text.
template <class T> struct variable_leaf {
    using value_type = T;
    static constexpr fusel::detail::properties traits{};

    std::string name;

    fusel::detail::node_id lower(fusel::detail::statement& s) const {
        using namespace fusel::detail;
        if (s.trace_number == nullptr)
            fail<fusel::invalid_argument>({"a vex::symbolic is only recorded; run it by build_kernel"});
        recording::current().inputs.push_back(fusel::element<T> ? name : name + swizzle(s.chosen_member()));
        return trace::current().add_input(type_of<T>);
    }
};

/// The OpenCL C that gives a variable the lanes that a trace computes.
inline std::string assignment_text(const std::string& name, const fusel::detail::graph& code) {
    using namespace fusel::detail;
    recording& now = recording::current();
    named_program program;
    value_writer body(program, code);
    body.suffix = "_";
    for (std::size_t id = 0; id < code.values.size(); ++id)
        if (code.values[id].kind == op::input) body.values[id] = {value_form::scalar, now.inputs[code.values[id].slot]};
    body.write(needed_values(code, true, true));
    for (std::size_t k = 0; k < code.outputs.size(); ++k)
        append(body.text,
               {name, code.outputs.size() > 1 ? swizzle(k) : "", " = ", body.lane(code.outputs[k].in[0], 0), ";\n"});
    for (const function* f : program.functions())
        if (std::find(now.functions.begin(), now.functions.end(), f) == now.functions.end()) now.functions.push_back(f);
    return concat({"{\n", body.text, "}\n"});
}

} // namespace detail

namespace generator {

/// From now on, this thread's symbols write OpenCL C to the stream.
inline void set_recorder(std::ostream& text) {
    detail::recording::current().text = &text;
    detail::recording::current().functions.clear();
}

/// Throws `fusel::invalid_argument` if none is set.
inline std::ostream& get_recorder() {
    if (detail::recording::current().text == nullptr)
        fusel::detail::fail<fusel::invalid_argument>({"a vex::symbolic needs generator::set_recorder first"});
    return *detail::recording::current().text;
}

/// The position of the element, in a kernel.
inline auto index() { return fusel::detail::make_terminal(detail::variable_leaf<std::size_t>{"idx"}); }

} // namespace generator

/// A variable whose assignments are recorded. Printed, it gives its name in the text.
template <class T> class symbolic : public fusel::expression_base {
public:
    using value_type = T;

    // NOLINTBEGIN(*-identifier-naming): the names are VexCL's
    enum scope_type : std::uint8_t { LocalVar, VectorParameter, ScalarParameter };
    enum constness_type : std::uint8_t { NonConst, Const };
    // NOLINTEND(*-identifier-naming)

    const scope_type scope = LocalVar;
    const constness_type constness = NonConst;

    symbolic() : symbolic(LocalVar) {}

    symbolic(scope_type kind, constness_type access = NonConst) : scope(kind), constness(access) {
        if (scope == LocalVar) generator::get_recorder() << type_name<T>() << ' ' << name_ << " = 0;\n";
    }

    symbolic(const symbolic& other) : symbolic() { record(other); }
    template <fusel::detail::scalar_operand E> symbolic(const E& e) : symbolic() { record(e); }
    ~symbolic() = default;

    // NOLINTBEGIN(*-self-assignment, *-unconventional-assign-operator, *-macro-parentheses)
    symbolic& operator=(const symbolic& other) { return record(other); }
    template <fusel::detail::scalar_operand E> symbolic& operator=(const E& e) { return record(e); }

#define FUSEL_DETAIL_UPDATE(symbol)                                                                                    \
    template <class E> friend symbolic& operator symbol##=(symbolic & x, E && e) {                                     \
        return x = x symbol std::forward<E>(e);                                                                        \
    }
    FUSEL_DETAIL_UPDATE(+)
    FUSEL_DETAIL_UPDATE(-)
    FUSEL_DETAIL_UPDATE(*)
    FUSEL_DETAIL_UPDATE(/)
    FUSEL_DETAIL_UPDATE(%)
    FUSEL_DETAIL_UPDATE(&)
    FUSEL_DETAIL_UPDATE(|)
    FUSEL_DETAIL_UPDATE(^)
    FUSEL_DETAIL_UPDATE(<<)
    FUSEL_DETAIL_UPDATE(>>)
#undef FUSEL_DETAIL_UPDATE
    // NOLINTEND(*-self-assignment, *-unconventional-assign-operator, *-macro-parentheses)

    [[nodiscard]] const std::string& name() const { return name_; }

    friend std::ostream& operator<<(std::ostream& out, const std::same_as<symbolic> auto& x) { return out << x.name(); }

    // A template, so that asking whether something is an operand tries no conversion, which would ask again.
    template <std::same_as<symbolic> Self> friend detail::variable_leaf<T> leaf_of(const Self& x) { return {x.name()}; }

private:
    std::string name_ = fusel::detail::concat({"var", ++detail::recording::current().variables});

    template <class E> symbolic& record(const E& e) {
        detail::recording::current().inputs.clear();
        fusel::detail::trace t;
        t.add_results(lower_scalars<T>(fusel::detail::borrow_tree(e), t.body()));
        generator::get_recorder() << detail::assignment_text(name_, t.finish()->trace);
        return *this;
    }
};

} // namespace vex
