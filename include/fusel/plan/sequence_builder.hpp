#pragma once

// Turns one run of small steps into the launch of a sequence and its table. `codegen/sequence_kernel.hpp` describes the
// table.

#include <fusel/codegen/sequence_kernel.hpp>
#include <fusel/graph/host_number.hpp>
#include <fusel/plan/steps.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

namespace fusel::detail {

/// A sequence's table, but for the host's scalars.
struct sequence_table {
    struct scalar_place {
        std::size_t scalar; ///< its number among the statement's
        std::size_t value;  ///< its number among the table's values
    };
    static constexpr std::size_t value_words = sizeof(element_bits) / sizeof(std::int32_t);

    std::vector<std::int32_t> words;
    std::vector<scalar_place> scalars; ///< in the order of their values

    /// The word at which a value starts.
    static std::size_t word_of_value(std::size_t value) { return sequence_counter_words + value * value_words; }
};

/// Whether a step is work that a sequence could carry out, if it is small.
inline bool is_work(const step& next) {
    return next.kind == step::action::launch || next.kind == step::action::send || next.kind == step::action::fill;
}

/// Collects the steps of one part that are to become a sequence.
///
/// Steps that acquire, release or adopt a temporary may lie between them. The sequence is launched after all of those
/// acquires, and before the adopts and releases. So its parameters are the buffers as they were at its start, and this
/// follows which number each has after the adopts so far.
class sequence_builder {
public:
    /// The steps so far, in their order.
    std::vector<step> steps;

    explicit sequence_builder(plan& whole) : plan_(&whole) {}

    /// Whether a sequence repays its kernel and its table.
    [[nodiscard]] bool is_worthwhile() const {
        return launches_.size() >= tuning::least_joined_launches && !kernels_.empty();
    }

    /// Whether the sequence has room for a launch, a copy or a fill, or else for a step that handles a temporary.
    [[nodiscard]] bool has_room_for(const step& next) const {
        if (next.kind == step::action::acquire) return place_of({source::buffer, next.at.buffer}) == parameters_.size();
        if (parameters_.size() + new_parameters_of(next) > sequence_buffers) return false;
        if (!is_work(next)) return true;
        if (launches_.size() == most_launches || bytes_ + next.bytes > most_bytes) return false;
        if (values_.size() + next.argument_count > most_values) return false;
        if (next.kernel == nullptr || kernels_.empty()) return true;
        const bool is_known = case_of(*next.kernel) < kernels_.size();
        return is_known || (next.kernel->group == kernels_[0]->group && kernels_.size() < most_kernels);
    }

    /// Adds a launch, a copy or a fill, with the work-groups that it gets.
    void add_work(const step& next, std::size_t groups) {
        steps.push_back(next);
        work_end_ = steps.size();
        bytes_ += next.bytes;
        workspace_bytes_ = std::max(workspace_bytes_, next.workspace_bytes);
        const std::int32_t first_ticket = tickets();
        joined_launch launch{.first_ticket = first_ticket,
                             .end_ticket = first_ticket + static_cast<std::int32_t>(groups),
                             .first_word = static_cast<std::int32_t>(argument_words_.size())};
        uses_.clear();
        if (next.kind == step::action::launch)
            launch.which_case = add_arguments_of_launch(next);
        else if (next.kind == step::action::send)
            launch.which_case = add_arguments_of_copy(next);
        else
            launch.which_case = add_arguments_of_fill(next);
        launch.argument_count = static_cast<std::int32_t>(argument_words_.size()) - launch.first_word;
        launch.waits_for = enter_phase(first_ticket);
        widest_phase_ = std::max(widest_phase_, static_cast<std::size_t>(launch.end_ticket - launch.waits_for));
        crosses_groups_ = crosses_groups_ || groups > 1;
        launches_.push_back(launch);
    }

    /// Adds an acquire, a release, an adopt or a flush.
    void add_other(const step& next) {
        steps.push_back(next);
        if (next.kind != step::action::adopt) return;
        const std::size_t temporary = parameter_for({source::buffer, next.at.buffer});
        const std::size_t target = parameter_for({source::buffer, next.to.buffer});
        std::swap(parameters_[temporary].now, parameters_[target].now);
    }

    /// Appends the steps that take the place of the collected ones, and returns the table, which has this `number`.
    sequence_table finish(planned_devices& devices, std::size_t number, small_vector<step, 4>& result) {
        const auto goes_before = [&](std::size_t k) { return k < work_end_ && steps[k].kind == step::action::acquire; };
        for (std::size_t k = 0; k < steps.size(); ++k)
            if (goes_before(k)) result.push_back(steps[k]);
        sort_kernels();
        result.push_back(make_launch(devices, number));
        bool has_flushed = false;
        for (std::size_t k = 0; k < steps.size(); ++k) {
            const bool repeats_flush = steps[k].kind == step::action::flush && std::exchange(has_flushed, true);
            if (!goes_before(k) && !is_work(steps[k]) && !repeats_flush) result.push_back(steps[k]);
        }
        return make_table();
    }

private:
    using source = bound_argument::source;

    // The first two keep a launch within tens of milliseconds, for the watchdog of a display.
    static constexpr std::size_t most_launches = 2048, most_bytes = std::size_t{1} << 30U;
    static constexpr std::size_t most_values = 4000; // a driver takes an upload of under 64 KiB without waiting
    static constexpr std::size_t most_kernels = 64;

    /// A buffer that the sequence's kernel gets.
    struct parameter {
        bound_argument at_start, now;
        bool is_used = false;
        std::int32_t read_in = -1, written_in = -1; ///< the latest such phases, by their first tickets
    };
    struct use {
        std::size_t parameter;
        bool writes;
    };

    plan* plan_;
    std::vector<const generated_kernel*> kernels_;
    std::vector<parameter> parameters_;
    std::vector<joined_launch> launches_;
    std::vector<std::int32_t> argument_words_;
    std::vector<element_bits> values_;
    std::vector<sequence_table::scalar_place> scalars_;
    std::vector<use> uses_;    // of the launch that is being added
    std::int32_t phase_ = 0;   // the first ticket of the latest phase
    std::size_t work_end_ = 0; // the number of the step after the last launch, copy or fill
    std::size_t bytes_ = 0, workspace_bytes_ = 0, widest_phase_ = 0;
    bool crosses_groups_ = false;

    [[nodiscard]] std::int32_t tickets() const { return launches_.empty() ? 0 : launches_.back().end_ticket; }

    [[nodiscard]] std::size_t case_of(const generated_kernel& kernel) const {
        return static_cast<std::size_t>(std::find(kernels_.begin(), kernels_.end(), &kernel) - kernels_.begin());
    }

    static bool is_buffer(const bound_argument& argument) {
        return argument.from == source::buffer || argument.from == source::fault || argument.from == source::workspace;
    }

    /// The number of the parameter that is this buffer now, or the count of the parameters if none is.
    [[nodiscard]] std::size_t place_of(const bound_argument& buffer) const {
        std::size_t k = 0;
        while (k < parameters_.size() &&
               (parameters_[k].now.from != buffer.from || parameters_[k].now.bits != buffer.bits))
            ++k;
        return k;
    }

    std::size_t parameter_for(const bound_argument& buffer) {
        const std::size_t k = place_of(buffer);
        if (k == parameters_.size()) parameters_.push_back({buffer, buffer});
        return k;
    }

    /// At least as many as a step would add.
    [[nodiscard]] std::size_t new_parameters_of(const step& next) const {
        std::size_t count = 0;
        for (const buffer_id buffer : {next.at.buffer, next.to.buffer})
            if (buffer != no_buffer && place_of({source::buffer, buffer}) == parameters_.size()) ++count;
        for (const bound_argument& argument : plan_->arguments_of(next))
            if (is_buffer(argument) && place_of(argument) == parameters_.size()) ++count;
        return count;
    }

    void add_buffer(const bound_argument& buffer, bool writes) {
        const std::size_t k = parameter_for(buffer);
        parameters_[k].is_used = true;
        argument_words_.push_back(static_cast<std::int32_t>(k));
        // Kernels report a bad index by an atomic operation, in any order.
        const bool needs_order = buffer.from != source::fault && buffer.bits != no_buffer;
        if (needs_order) uses_.push_back({k, writes});
    }

    /// A small constant is its own word. Any other value goes among the table's values, and its word is the
    /// complement of its place there, which is negative.
    void add_value(const bound_argument& argument) {
        if (argument.from == source::value && argument.bits <= INT32_MAX) {
            argument_words_.push_back(static_cast<std::int32_t>(argument.bits));
            return;
        }
        const std::size_t place = sequence_table::word_of_value(values_.size()) / sequence_table::value_words;
        argument_words_.push_back(~static_cast<std::int32_t>(place));
        if (argument.from == source::scalar) scalars_.push_back({argument.bits, values_.size()});
        values_.push_back({argument.from == source::value ? argument.bits : 0, 0});
    }

    // Each of these three returns the step's case.

    std::int32_t add_arguments_of_launch(const step& next) {
        for (std::size_t k = 0; k < next.argument_count; ++k) {
            const bound_argument& argument = plan_->arguments_of(next)[k];
            const kernel_argument& declared = next.kernel->arguments[k];
            const bool is_scratch = declared.from == kernel_argument::source::buffer;
            if (is_buffer(argument))
                add_buffer(argument, declared.written || is_scratch);
            else
                add_value(argument);
        }
        const std::size_t number = case_of(*next.kernel);
        if (number == kernels_.size()) kernels_.push_back(next.kernel);
        return joined_launch::first_kernel + static_cast<std::int32_t>(number);
    }

    std::int32_t add_arguments_of_copy(const step& next) {
        add_buffer({source::buffer, next.at.buffer}, false);
        add_value({source::value, next.at.offset});
        add_buffer({source::buffer, next.to.buffer}, true);
        add_value({source::value, next.to.offset});
        add_value({source::value, next.bytes});
        return joined_launch::copy;
    }

    std::int32_t add_arguments_of_fill(const step& next) {
        add_buffer({source::buffer, next.at.buffer}, true);
        add_value({source::value, next.at.offset});
        add_value({source::value, next.bytes});
        add_value({source::value, next.element_bytes});
        add_value(plan_->arguments_of(next)[0]);
        return joined_launch::fill;
    }

    /// A *phase* is a run of launches of which none writes a buffer that another uses. They may run at once, when all
    /// earlier phases have finished. This puts the launch with the `uses_` into a phase, and returns its first ticket.
    std::int32_t enter_phase(std::int32_t first_ticket) {
        bool depends = plan_->buffers_may_overlap;
        for (const use& used : uses_) {
            const parameter& buffer = parameters_[used.parameter];
            depends = depends || buffer.written_in == phase_ || (used.writes && buffer.read_in == phase_);
        }
        if (depends) phase_ = first_ticket;
        for (const use& used : uses_) {
            parameter& buffer = parameters_[used.parameter];
            if (used.writes)
                buffer.written_in = phase_;
            else
                buffer.read_in = phase_;
        }
        return phase_;
    }

    /// A window may start anywhere in a loop. In the order of their sources, its kernels still make the same program.
    void sort_kernels() {
        const std::vector<const generated_kernel*> as_met = kernels_;
        std::sort(kernels_.begin(), kernels_.end(),
                  [](const generated_kernel* a, const generated_kernel* b) { return a->source < b->source; });
        for (joined_launch& launch : launches_) {
            if (launch.which_case < joined_launch::first_kernel) continue;
            const generated_kernel* kernel =
                as_met[static_cast<std::size_t>(launch.which_case - joined_launch::first_kernel)];
            launch.which_case = joined_launch::first_kernel + static_cast<std::int32_t>(case_of(*kernel));
        }
    }

    [[nodiscard]] std::size_t arguments_at() const { return sequence_table::word_of_value(values_.size()); }
    [[nodiscard]] std::size_t launches_at() const { return arguments_at() + argument_words_.size(); }

    [[nodiscard]] std::size_t groups_on(const device_traits& device) const {
        if (!crosses_groups_) return 1;
        const std::size_t with_waiting = std::min(tuning::launches_in_flight * widest_phase_,
                                                  tuning::waiting_groups_per_unit * device.compute_units);
        return std::min({std::max(widest_phase_, with_waiting), static_cast<std::size_t>(tickets()),
                         tuning::joined_groups_per_unit * device.compute_units});
    }

    step make_launch(planned_devices& devices, std::size_t number) {
        const std::size_t d = steps[0].at.part;
        const sequence_recipe recipe{{kernels_.data(), kernels_.data() + kernels_.size()}, crosses_groups_};
        const generated_kernel& kernel = devices.kernel(d, recipe.as_graph(), {}, generate_sequence);
        const step launch{.kind = step::action::launch,
                          .at = {d},
                          .bytes = bytes_,
                          .kernel = &kernel,
                          .groups = groups_on(devices.traits(d)),
                          .first_argument = plan_->arguments.size(),
                          .argument_count = kernel.arguments.size(),
                          .workspace = workspace_bytes_ > 0 ? workspace_kind::reduction : workspace_kind::none,
                          .workspace_bytes = workspace_bytes_,
                          .joined = launches_.size()};
        plan_->arguments.push_back({source::sequence, number});
        plan_->arguments.push_back({source::value, launches_at()});
        plan_->arguments.push_back({source::value, static_cast<std::uint64_t>(tickets())});
        for (std::size_t k = 0; k < sequence_buffers; ++k) {
            const bool is_used = k < parameters_.size() && parameters_[k].is_used;
            plan_->arguments.push_back(is_used ? parameters_[k].at_start : bound_argument{source::buffer, no_buffer});
        }
        return launch;
    }

    sequence_table make_table() {
        for (joined_launch& launch : launches_) launch.first_word += static_cast<std::int32_t>(arguments_at());
        sequence_table table{std::vector<std::int32_t>(sequence_counter_words), scalars_};
        const auto append_words = [&]<class T>(const std::vector<T>& list) {
            const std::size_t start = table.words.size(), bytes = list.size() * sizeof(T);
            table.words.resize(start + bytes / sizeof(std::int32_t));
            if (bytes > 0) std::memcpy(&table.words[start], list.data(), bytes);
        };
        append_words(values_);
        append_words(argument_words_);
        append_words(launches_);
        return table;
    }
};

} // namespace fusel::detail
