#pragma once

#include <fusel/base/stable_list.hpp>
#include <fusel/graph/host_number.hpp>
#include <fusel/plan/steps.hpp>
#include <fusel/plan/temporaries.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace fusel::detail {

/// Collects the steps of a plan, and its temporaries. Each call takes a time that does not grow with the plan.
class plan_builder {
public:
    planned_devices& devices;
    const std::span<const array_layout> arrays; ///< the statement's
    plan made;

    plan_builder(planned_devices& parts, std::span<const array_layout> layouts) : devices(parts), arrays(layouts) {
        made.buffers = arrays.size() * devices.size;
        for (const array_layout& data : arrays) made.buffers_may_overlap = made.buffers_may_overlap || data.wrapped;
    }

    const generated_kernel& kernel(std::size_t d, const graph& code, variant form, generator generate) {
        return devices.kernel(d, code, form, generate);
    }

    buffer_id scratch(std::size_t d, std::size_t bytes) { return acquire(d, scratch_size(bytes)); }

    FUSEL_DETAIL_NOINLINE array_layout& temporary(std::size_t element, std::span<const std::size_t> cuts) {
        if (cuts.back() > static_cast<std::size_t>(far_index) / element)
            fail<out_of_memory>({"cannot allocate ", cuts.back(), " x ", element, " bytes, which is past every limit"});
        kept_array& kept = temporary_arrays_.emplace_back();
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
        if (buffer >= first_temporary()) return temporaries_[buffer - first_temporary()].bytes;
        const array_layout& data = arrays[buffer / devices.size];
        return data.part_size(buffer % devices.size) * data.element_bytes;
    }

    FUSEL_DETAIL_NOINLINE step& add(const step& s) { return made.steps.push_back(s); }

    /// Gives the latest step another argument.
    FUSEL_DETAIL_NOINLINE void bind(bound_argument argument) {
        if (made.steps.back().argument_count++ == 0) made.steps.back().first_argument = made.arguments.size();
        made.arguments.push_back(argument);
    }

    /// Sets a range of elements of an array to the statement's host value numbered `scalar`. An element of more than 16
    /// bytes goes on in the following values.
    FUSEL_DETAIL_COLD void fill(const array_layout& data, std::size_t scalar, std::size_t first, std::size_t count) {
        const std::size_t element = data.element_bytes;
        for_each_part(data, first * element, count * element,
                      [&](std::size_t d, std::size_t offset, std::size_t, std::size_t bytes) {
                          add({.kind = step::action::fill,
                               .at = {d, data.handle(d), offset},
                               .bytes = bytes,
                               .element_bytes = element});
                          for (std::size_t k = 0; k * sizeof(element_bits) < data.element_bytes; ++k)
                              bind({bound_argument::source::scalar, scalar + k});
                      });
    }

    /// Sets all of a temporary on one part to zero. Its elements have at most 8 bytes.
    FUSEL_DETAIL_COLD void fill_with_zeros(const array_layout& data) {
        add({.kind = step::action::fill,
             .at = {data.home, data.handle(data.home)},
             .bytes = data.bytes(),
             .element_bytes = data.element_bytes});
        bind({bound_argument::source::value, 0});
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
        has_pending_exchange_ = has_pending_exchange_ || from.part != to.part;
    }

    /// Sends the bytes of `from` from `first` on, from whichever parts hold them.
    FUSEL_DETAIL_NOINLINE void send(const array_layout& from, std::size_t first, buffer_address to, std::size_t bytes) {
        for_each_part(from, first, bytes, [&](std::size_t d, std::size_t offset, std::size_t done, std::size_t size) {
            send({d, from.handle(d), offset}, {to.part, to.buffer, to.offset + done}, size);
        });
    }

    /// Sends a block of lines, which keep their distance, from whichever parts hold them.
    FUSEL_DETAIL_COLD void send(const array_layout& from, std::size_t first, buffer_address to, byte_block block) {
        for (std::size_t line = 0, d = 0; line < block.lines;) {
            const std::size_t at = first + line * block.pitch;
            while (from.offsets[d + 1] * from.element_bytes <= at) ++d;
            const std::size_t start = from.offsets[d] * from.element_bytes,
                              end = from.offsets[d + 1] * from.element_bytes;
            const buffer_address place{to.part, to.buffer, to.offset + at - first};
            const bool goes_alone = block.lines == 1 || at + block.bytes > end; // as does a line that two parts share
            if (goes_alone) {
                send(from, at, place, block.bytes);
                ++line;
                continue;
            }
            const std::size_t lines_in_part = (end - at - block.bytes) / block.pitch + 1;
            const std::size_t count = std::min(block.lines - line, lines_in_part);
            send({d, from.handle(d), at - start}, place, block.bytes, count, block.pitch);
            line += count;
        }
    }

    /// Sends a range of bytes of one array to another, whatever their partitions.
    void send(const array_layout& from, std::size_t first, const array_layout& to, std::size_t target,
              std::size_t bytes) {
        for_each_part(to, target, bytes, [&](std::size_t d, std::size_t offset, std::size_t done, std::size_t size) {
            send(from, first + done, {d, to.handle(d), offset}, size);
        });
    }

    void complete(std::size_t center = no_part) {
        if (std::exchange(has_pending_exchange_, false)) add({.kind = step::action::complete, .at = {center}});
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
    /// used the array, they are computed there in the first place. No later step may use the temporary.
    FUSEL_DETAIL_NOINLINE void deliver(const array_layout& values, const array_layout& target) {
        const bool is_untouched = !is_used(target);
        for (std::size_t d = 0; d < devices.size; ++d) {
            if (target.part_size(d) == 0) continue;
            if (!is_untouched) {
                add({.kind = step::action::adopt, .at = {d, values.handle(d)}, .to = {d, target.handle(d)}});
                continue;
            }
            delivered_to_[values.handle(d) - first_temporary()] = target.handle(d);
            is_used_[target.handle(d)] = 1;
        }
    }

    /// The plan, in which each temporary is released after its last use, and none is acquired that has no use.
    FUSEL_DETAIL_NOINLINE plan finish() && {
        if (temporaries_.empty()) return std::move(made);
        for (step& user : made.steps) for_each_buffer(made, user, [&](buffer_id used) { return final_buffer(used); });
        rename_adopting_temporaries();
        temporary_allocator(made, temporaries_).run();
        return std::move(made);
    }

private:
    struct kept_array {
        std::vector<std::size_t> offsets;
        array_layout layout;
    };
    stable_list<kept_array> temporary_arrays_;
    small_vector<temporary_buffer> temporaries_;
    small_vector<buffer_id> delivered_to_; // by temporary buffer: the one that takes its place, if any
    small_vector<char> is_used_;           // by buffer, within the first `scanned_` steps
    std::size_t scanned_ = 0;
    bool has_pending_exchange_ = false;

    [[nodiscard]] std::size_t first_temporary() const { return arrays.size() * devices.size; }

    buffer_id acquire(std::size_t d, std::size_t bytes) {
        temporaries_.push_back({d, bytes, made.steps.size()});
        delivered_to_.push_back(no_buffer);
        return static_cast<buffer_id>(made.buffers++);
    }

    /// The buffer that stands for another, after all deliveries.
    [[nodiscard]] buffer_id final_buffer(buffer_id buffer) const {
        while (buffer >= first_temporary() && delivered_to_[buffer - first_temporary()] != no_buffer)
            buffer = delivered_to_[buffer - first_temporary()];
        return buffer;
    }

    /// Where one temporary is to adopt another, no step is needed: the later steps simply use the other's buffer.
    void rename_adopting_temporaries() {
        small_vector<buffer_id> names(made.buffers);
        for (buffer_id buffer = 0; buffer < names.size(); ++buffer) names[buffer] = buffer;
        std::size_t kept = 0;
        small_vector<std::size_t> kept_before; // by the number that a step has had so far
        for (step& next : made.steps) {
            kept_before.push_back(kept);
            if (next.kind == step::action::adopt && next.to.buffer >= first_temporary()) {
                std::swap(names[next.at.buffer], names[next.to.buffer]);
                continue;
            }
            for_each_buffer(made, next, [&](buffer_id used) { return names[used]; });
            made.steps[kept++] = next;
        }
        kept_before.push_back(kept);
        made.steps.resize(kept, {step::action::flush});
        for (temporary_buffer& temporary : temporaries_) temporary.asked_at = kept_before[temporary.asked_at];
    }

    /// Whether any step so far uses the array.
    bool is_used(const array_layout& data) {
        is_used_.resize(made.buffers, 0);
        for (; scanned_ < made.steps.size(); ++scanned_)
            for_each_buffer(made, made.steps[scanned_], [&](buffer_id used) {
                is_used_[used] = 1;
                return used;
            });
        for (std::size_t d = 0; d < devices.size; ++d)
            if (is_used_[data.first_buffer + d] != 0) return true;
        return false;
    }
};

} // namespace fusel::detail
