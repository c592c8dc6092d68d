#pragma once

#include <fusel/base/stable_list.hpp>
#include <fusel/plan/steps.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace fusel::detail {

/// Collects the steps of a plan, and its temporaries.
class plan_builder {
public:
    planned_devices& devices;
    const std::span<const array_layout> arrays; ///< the statement's
    const bool rehearses;                       ///< the steps will be thrown away, so no kernel is made
    plan made;

    plan_builder(planned_devices& parts, std::span<const array_layout> layouts, bool rehearsal)
        : devices(parts), arrays(layouts), rehearses(rehearsal) {
        made.buffers = arrays.size() * devices.size;
    }

    const generated_kernel& kernel(std::size_t d, const graph& code, variant form, generator generate) {
        if (!rehearses) return devices.kernel(d, code, form, generate);
        if (!stand_in_) stand_in_ = std::make_unique<generated_kernel>();
        return *stand_in_;
    }

    buffer_id scratch(std::size_t d, std::size_t bytes) { return acquire(d, scratch_size(bytes)); }

    FUSEL_DETAIL_NOINLINE array_layout& temporary(std::size_t element, std::span<const std::size_t> cuts) {
        if (cuts.back() > static_cast<std::size_t>(far_index) / element)
            fail<out_of_memory>({"cannot allocate ", cuts.back(), " x ", element, " bytes, which is past every limit"});
        kept_array& kept = temporaries_.emplace_back();
        kept.offsets.assign(cuts.begin(), cuts.end());
        array_layout& data = kept.layout = {.element_bytes = element,
                                            .offsets = kept.offsets,
                                            .first_buffer = static_cast<buffer_id>(made.buffers),
                                            .replaceable = true};
        for (std::size_t d = 0; d < devices.size; ++d) {
            acquire(d, data.part_size(d) * element);
            if (data.size() > 0 && data.part_size(d) == data.size()) data.home = d;
        }
        return data;
    }

    FUSEL_DETAIL_NOINLINE array_layout& temporary_on(std::size_t d, std::size_t element, std::size_t n) {
        std::vector<std::size_t> cuts(devices.size + 1, n);
        std::fill_n(cuts.begin(), d + 1, 0);
        return temporary(element, cuts);
    }

    [[nodiscard]] std::size_t bytes_of(buffer_id buffer) const {
        if (buffer < arrays.size() * devices.size)
            return arrays[buffer / devices.size].part_size(buffer % devices.size) *
                   arrays[buffer / devices.size].element_bytes;
        for (const step& s : made.steps)
            if (s.kind == step::action::acquire && s.at.buffer == buffer) return s.bytes;
        return 0;
    }

    FUSEL_DETAIL_NOINLINE step& add(const step& s) { return made.steps.push_back(s); }

    /// Gives the latest step another argument.
    FUSEL_DETAIL_NOINLINE void bind(bound_argument argument) {
        if (made.steps.back().argument_count++ == 0) made.steps.back().first_argument = made.arguments.size();
        made.arguments.push_back(argument);
    }

    /// Has another library work on part `d`.
    FUSEL_DETAIL_COLD void call(std::size_t d, const library_problem& problem, library_buffers<buffer_id> buffers) {
        add({.kind = step::action::call, .at = {d}, .problem = made.problems.size()});
        made.problems.push_back(problem);
        bind({bound_argument::source::buffer, buffers.input});
        if (problem.callee == library::gemm) bind({bound_argument::source::buffer, buffers.second_input});
        bind({bound_argument::source::buffer, buffers.output});
    }

    void send(buffer_address from, buffer_address to, std::size_t bytes, std::size_t lines = 1, std::size_t pitch = 0) {
        add({.kind = step::action::send, .at = from, .to = to, .bytes = bytes, .lines = lines, .pitch = pitch});
        travelling_ = travelling_ || from.part != to.part;
    }

    /// Sends the bytes of `from` from `first` on, from whichever parts hold them.
    FUSEL_DETAIL_NOINLINE void send(const array_layout& from, std::size_t first, buffer_address to, std::size_t bytes) {
        for_each_part(from, first, bytes, [&](std::size_t d, std::size_t offset, std::size_t done, std::size_t size) {
            send({d, from.handle(d), offset}, {to.part, to.buffer, to.offset + done}, size);
        });
    }

    /// The same for a block, whose lines keep their distance.
    FUSEL_DETAIL_COLD void send(const array_layout& from, std::size_t first, buffer_address to, byte_block block) {
        for (std::size_t line = 0, d = 0; line < block.lines;) {
            const std::size_t at = first + line * block.pitch;
            while (from.offsets[d + 1] * from.element_bytes <= at) ++d;
            const std::size_t start = from.offsets[d] * from.element_bytes,
                              end = from.offsets[d + 1] * from.element_bytes;
            const buffer_address place{to.part, to.buffer, to.offset + at - first};
            const std::size_t whole = block.lines == 1 || at + block.bytes > end
                                          ? 0
                                          : std::min(block.lines - line, (end - at - block.bytes) / block.pitch + 1);
            if (whole > 0)
                send({d, from.handle(d), at - start}, place, block.bytes, whole, block.pitch);
            else
                send(from, at, place, block.bytes);
            line += std::max<std::size_t>(whole, 1);
        }
    }

    /// The same to a range of another array, whatever their partitions.
    void send(const array_layout& from, std::size_t first, const array_layout& to, std::size_t target,
              std::size_t bytes) {
        for_each_part(to, target, bytes, [&](std::size_t d, std::size_t offset, std::size_t done, std::size_t size) {
            send(from, first + done, {d, to.handle(d), offset}, size);
        });
    }

    void complete(std::size_t center = no_part) {
        if (std::exchange(travelling_, false)) add({.kind = step::action::complete, .at = {center}});
    }

    void flush(std::size_t d) {
        if (devices.size > 1) add({.kind = step::action::flush, .at = {d}});
    }

    /// Adds an array that lies on one part to the host's results.
    void download(const array_layout& data) {
        add({.kind = step::action::download,
             .at = {data.home, data.handle(data.home)},
             .to = {.offset = made.results.size() * sizeof(std::uint64_t)},
             .bytes = data.bytes()});
        made.results.resize(made.results.size() + (data.bytes() - 1) / sizeof(std::uint64_t) + 1);
    }

    /// Makes the values of a temporary those of a replaceable array that is cut alike, with no copy. If no step has
    /// used the array, they are computed there in the first place.
    FUSEL_DETAIL_NOINLINE void deliver(const array_layout& values, const array_layout& target) {
        bool used = false;
        for_each_use([&](std::size_t, buffer_id buffer) {
            used = used || buffer - target.first_buffer < devices.size;
            return buffer;
        });
        if (!used) {
            for_each_use([&](std::size_t, buffer_id buffer) {
                return buffer - values.first_buffer < devices.size ? buffer - values.first_buffer + target.first_buffer
                                                                   : buffer;
            });
            return;
        }
        for (std::size_t d = 0; d < devices.size; ++d)
            if (target.part_size(d) > 0)
                add({.kind = step::action::adopt, .at = {d, values.handle(d)}, .to = {d, target.handle(d)}});
    }

    /// The plan, in which each temporary is released after its last use, and none is acquired that has no use.
    FUSEL_DETAIL_NOINLINE plan finish() && {
        if (made.buffers == arrays.size() * devices.size) return std::move(made);
        constexpr std::size_t never = ~std::size_t{0};
        small_vector<std::size_t> last_use(made.buffers, never);
        for_each_use([&](std::size_t k, buffer_id buffer) {
            const bool travels =
                made.steps[k].kind == step::action::send && made.steps[k].at.part != made.steps[k].to.part;
            while (travels && made.steps[k].kind != step::action::complete) ++k;
            last_use[buffer] = last_use[buffer] == never ? k : std::max(last_use[buffer], k);
            return buffer;
        });
        const auto steps = made.steps;
        made.steps.clear();
        small_vector<std::size_t> live;
        for (std::size_t k = 0; k < steps.size(); ++k) {
            if (steps[k].kind == step::action::acquire && last_use[steps[k].at.buffer] == never) continue;
            if (steps[k].kind == step::action::acquire) live.push_back(k);
            add(steps[k]);
            for (std::size_t j = live.size(); j-- > 0;) {
                if (last_use[steps[live[j]].at.buffer] != k) continue;
                add(steps[live[j]]).kind = step::action::release;
                live[j] = live.back();
                live.pop_back();
            }
        }
        return std::move(made);
    }

private:
    struct kept_array {
        std::vector<std::size_t> offsets;
        array_layout layout;
    };
    stable_list<kept_array> temporaries_;
    std::unique_ptr<generated_kernel> stand_in_;
    bool travelling_ = false;

    buffer_id acquire(std::size_t d, std::size_t bytes) {
        const auto id = static_cast<buffer_id>(made.buffers++);
        if (bytes > 0) add({.kind = step::action::acquire, .at = {d, id}, .bytes = bytes});
        return id;
    }

    /// Replaces each buffer that a step uses by `visit(the step's number, buffer)`.
    template <class Visit> void for_each_use(Visit visit) {
        for (std::size_t k = 0; k < made.steps.size(); ++k) {
            step& s = made.steps[k];
            for (buffer_id* buffer : {&s.at.buffer, &s.to.buffer})
                if (*buffer != no_buffer && s.kind != step::action::acquire) *buffer = visit(k, *buffer);
            for (bound_argument& argument : std::span(made.arguments.data() + s.first_argument, s.argument_count))
                if (argument.from == bound_argument::source::buffer && argument.bits != no_buffer)
                    argument.bits = visit(k, static_cast<buffer_id>(argument.bits));
        }
    }
};

} // namespace fusel::detail
