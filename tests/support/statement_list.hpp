#pragma once

#include "fixture.hpp"

#include <fusel/exec/statement.hpp>

#include <fusel/exec/build_kernels.hpp>
#include <fusel/exec/sequences.hpp>
#include <fusel/exec/statement_key.hpp>
#include <fusel/plan/describe.hpp>
#include <fusel/plan/make_plan.hpp>

#include <map>
#include <memory>

namespace support {

/// One plan that runs many statements in turn, each as it was planned alone. A test then knows all its launches.
class statement_list {
public:
    fusel::detail::statement whole;
    fusel::detail::plan steps;

    /// The statements may use only these containers.
    template <class... Container>
    explicit statement_list(const fusel::context& ctx, const Container&... containers) : devices_(state_of(ctx)) {
        (lower(fusel::detail::borrow_tree(containers), whole), ...);
        key_ = std::make_unique<fusel::detail::statement_key>(whole);
        layouts_ = key_->layouts();
        builder_ = std::make_unique<fusel::detail::plan_builder>(devices_, layouts_);
    }

    /// Adds the statement `tie(target, ...) = tuple(source, ...)`, given as a target, its source, the next target and
    /// so on.
    template <class... Side> void assign(Side&&... sides) {
        fusel::detail::statement s;
        for (const fusel::detail::storage* data : whole.arrays) s.number_of(*data);
        add_stores(s, sides...);
        append(s, make_plan(s, s.rules, layouts_, devices_));
    }

    /// Adds a fill of the container that has this place among those of the constructor.
    template <class T> void fill(std::size_t container, T value) {
        whole.scalars.resize(whole.scalars.size() + 1);
        std::memcpy(whole.scalars.back().bits.data(), &value, sizeof value);
        builder_->fill(layouts_[container], whole.scalars.size() - 1, 0, layouts_[container].size());
    }

    void copy_bytes(std::size_t from, std::size_t first, std::size_t to, std::size_t target, std::size_t bytes) {
        builder_->send(layouts_[from], first, layouts_[to], target, bytes);
        builder_->complete();
    }

    void finish(bool joins) {
        steps = std::move(*builder_).finish();
        if (joins) join_small_launches(steps, devices_);
        if (build_kernels(devices_, steps, fusel::detail::agreement::among_processes) !=
            fusel::detail::build_outcome::ready)
            throw std::logic_error("small groups");
    }

    void run() { fusel::detail::plan_runner(whole, steps).run(); }

    [[nodiscard]] std::string description() const { return describe(steps, layouts_.size(), devices_.size); }

private:
    fusel::detail::context_devices devices_;
    std::unique_ptr<fusel::detail::statement_key> key_;
    fusel::detail::small_vector<fusel::detail::array_layout, 8> layouts_;
    std::unique_ptr<fusel::detail::plan_builder> builder_;

    static void add_stores(fusel::detail::statement& /*s*/) {}
    template <class Target, class Source, class... Rest>
    static void add_stores(fusel::detail::statement& s, Target& target, const Source& source, Rest&... rest) {
        add_store(s, fusel::detail::as_tree(target), fusel::detail::borrow_tree(source));
        add_stores(s, rest...);
    }

    /// Gives the statement's temporaries and scalars their numbers in the whole.
    void append(const fusel::detail::statement& s, fusel::detail::plan own) {
        using namespace fusel::detail;
        std::map<buffer_id, buffer_id> renamed;
        for (step& next : own.steps) {
            if (next.kind == step::action::acquire)
                renamed[next.at.buffer] = builder_->temporary_on(next.at.part, 1, next.bytes).handle(next.at.part);
            if (next.kind == step::action::acquire || next.kind == step::action::release) continue;
            for_each_buffer(own, next, [&](buffer_id used) { return renamed.contains(used) ? renamed[used] : used; });
            builder_->add(next).argument_count = 0;
            for (bound_argument argument : own.arguments_of(next)) {
                if (argument.from == bound_argument::source::scalar) argument.bits += whole.scalars.size();
                builder_->bind(argument);
            }
        }
        whole.scalars.append(s.scalars.data(), s.scalars.size());
    }
};

} // namespace support
