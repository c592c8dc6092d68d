#pragma once

#include <vexcl/core/symbolic.hpp>
#include <vexcl/vector.hpp>

#include <cstddef>
#include <sstream>
#include <string>
#include <vector>

namespace vex::generator {

/// Recorded text, run at each position of its vectors.
class kernel {
public:
    /// Throws `fusel::invalid_argument` if the name is no identifier.
    kernel(std::vector<command_queue> queues, std::string name) : queues_(std::move(queues)), name_(std::move(name)) {
        if (!fusel::detail::is_identifier(name_))
            fusel::detail::fail<fusel::invalid_argument>({"'", name_, "' is no name for a kernel"});
    }

    /// Throws `fusel::invalid_argument` for a local variable.
    template <class T> void add_param(const symbolic<T>& x) {
        using fusel::detail::append;
        if (x.scope == x.LocalVar)
            fusel::detail::fail<fusel::invalid_argument>(
                {"a kernel's symbol is a VectorParameter or a ScalarParameter"});
        const bool is_vector = x.scope == x.VectorParameter;
        append(parameters_, {", ", is_vector ? type_name<T*>() : type_name<T>(), " p_", x.name()});
        append(loads_, {type_name<T>(), " ", x.name(), " = p_", x.name(), is_vector ? "[own];\n" : ";\n"});
        if (is_vector && x.constness == x.NonConst) append(stores_, {"p_", x.name(), "[own] = ", x.name(), ";\n"});
        signature_.emplace_back(fusel::detail::concat({type_name<T>(), is_vector ? "*" : ""}));
    }

    /// Throws `fusel::build_error`.
    void build(const std::string& body) {
        detail::named_program callees;
        const auto headers = detail::as_preambles(detail::preludes::get().program_header.of(queues_.at(0)));
        for (const fusel::detail::function* f : detail::recording::current().functions) {
            fusel::detail::function own = *f; // the headers come once, before all
            for (const std::string& header : headers) std::erase(own.preambles, header);
            callees.define(*intern(std::move(own)));
        }
        const std::string text = fusel::detail::concat(
            {fusel::detail::helpers_for(body), callees.user_text(), "kernel void ", name_, "(ulong first, ulong n",
             parameters_, ") {\nconst ulong own = get_global_id(0), idx = first + own;\nif (own >= n) return;\n",
             loads_, body, stores_, "}\n"});
        for (const command_queue& queue : queues_)
            built_.emplace_back(queue, backend::standard_kernel_header(queue) + "\n" + text, name_);
    }

    /// The next argument. A `std::array` gives each of its elements. Throws `fusel::invalid_argument` for another type
    /// than the symbol's, and `fusel::size_mismatch` or `fusel::context_mismatch`.
    template <class T> void push_arg(const vector<T>& x) {
        using fusel::detail::fail;
        const std::vector<std::size_t> known = std::exchange(cuts_, {});
        const cl_uint place = next_place(type_name<T>() + "*");
        if (!detail::same_queues(x.queue_list(), queues_))
            fail<fusel::context_mismatch>({"a vector is not on the queues of kernel ", name_});
        if (place > 0 && !known.empty() && known != x.partition())
            fail<fusel::size_mismatch>({"the vectors of kernel ", name_, " differ in size or parts"});
        for (std::size_t d = 0; d < built_.size(); ++d)
            cl::Kernel(built_[d].get()).setArg(place + leading_arguments, x.buffer(d));
        cuts_ = x.partition();
        pushed_ = place + 1;
    }

    template <fusel::computable T> void push_arg(const T& value) {
        const cl_uint place = next_place(type_name<T>());
        if (place == 0) cuts_.clear();
        for (const backend::kernel& k : built_)
            cl::Kernel(k.get()).setArg(place + leading_arguments, sizeof value, &value);
        pushed_ = place + 1;
    }

    template <class T, std::size_t N> void push_arg(const std::array<T, N>& each) {
        for (const T& x : each) push_arg(x);
    }

    /// Adds the arguments, and queues the kernel.
    template <class... A> void operator()(const A&... arguments) {
        (push_arg(arguments), ...);
        if (std::exchange(pushed_, 0) != signature_.size() || cuts_.empty())
            fusel::detail::fail<fusel::invalid_argument>(
                {"kernel ", name_, " takes ", signature_.size(), " arguments, with a vector among them"});
        const bool is_wider = cuts_.back() > widest_;
        widest_ = std::max(widest_, cuts_.back());
        for (std::size_t d = 0; d < built_.size(); ++d) {
            const std::size_t n = cuts_[d + 1] - cuts_[d],
                              group = std::min<std::size_t>(256, built_[d].max_threads_per_block(queues_[d]));
            built_[d].config(alignup(n, group) / group, group)(queues_[d], std::uint64_t{cuts_[d]}, std::uint64_t{n});
            if (is_wider && built_.size() > 1) queues_[d].finish(); // PoCL cannot load a kernel on two queues at once
        }
    }

private:
    static constexpr cl_uint leading_arguments = 2; // `first` and `n` come before the symbols

    std::vector<command_queue> queues_;
    std::string name_, parameters_, loads_, stores_;
    std::vector<std::string> signature_;
    std::vector<backend::kernel> built_;
    std::vector<std::size_t> cuts_; // of the vectors that are pushed
    std::size_t widest_ = 0;
    cl_uint pushed_ = 0;

    /// After an error, the arguments start anew.
    cl_uint next_place(const std::string& given) {
        const cl_uint place = std::exchange(pushed_, 0);
        if (place >= signature_.size() || signature_[place] != given)
            fusel::detail::fail<fusel::invalid_argument>(
                {"argument ", place, " of kernel ", name_, " cannot be a ", given});
        return place;
    }
};

template <class... T>
kernel build_kernel(const std::vector<command_queue>& queues, const std::string& name, const std::string& body,
                    const symbolic<T>&... parameters) {
    kernel made(queues, name);
    (made.add_param(parameters), ...);
    made.build(body);
    return made;
}

/// Recorded text as the body of a function, whose parameters are `prm1` and so on.
template <class R, class... T>
std::string make_function(const std::string& body, const symbolic<R>& result, const symbolic<T>&... parameters) {
    std::string text(fusel::detail::recorded_mark);
    [[maybe_unused]] std::size_t k = 0;
    (fusel::detail::append(text, {type_name<T>(), " ", parameters.name(), " = prm", ++k, ";\n"}), ...);
    return fusel::detail::concat({text, body, "return ", result.name(), ";"});
}

} // namespace vex::generator

namespace vex::detail {

template <class F, class R, class... P>
fusel::opencl_function<R(P...)> record_function(F& f, R (* /*signature*/)(P...)) {
    struct restore {
        recording outer = std::exchange(recording::current(), {});
        ~restore() { recording::current() = std::move(outer); }
    } const at_end;
    std::ostringstream text;
    generator::set_recorder(text);
    std::tuple<symbolic<P>...> parameters(symbolic<P>::ScalarParameter...);
    const symbolic<R> result = std::apply(f, parameters);
    const std::string body =
        std::apply([&](const auto&... p) { return generator::make_function(text.str(), result, p...); }, parameters);
    const std::string name = fusel::detail::concat({"recorded_", std::hash<std::string>{}(body)});
    fusel::detail::function made =
        *definition_of(fusel::opencl_function<R(P...)>(name, numbered_parameters(sizeof...(P)), body));
    for (const fusel::detail::function* callee : recording::current().functions) made.dependencies.push_back(callee);
    return fusel::opencl_function<R(P...)>(intern(std::move(made)));
}

} // namespace vex::detail

namespace vex::generator {

/// A function for expressions, from generic code that is called once on symbols.
template <class Signature, class F>
    requires std::is_function_v<Signature>
auto make_function(F&& f) {
    return detail::record_function(f, static_cast<Signature*>(nullptr));
}

} // namespace vex::generator
