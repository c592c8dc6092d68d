#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/plan/division.hpp>

#include <cstddef>

namespace fusel::detail {

/// The buffers of one launch that its kernel has no arguments left for. They are copied side by side into one, and
/// those that it writes are copied back.
class packed_buffers {
public:
    packed_buffers(const pass& s, const launch_range& p) : s_(s), range_(p) {
        for (const kernel_argument& argument : p.kernel->arguments)
            if (argument.in_table && argument.from == kernel_argument::source::data) add(argument);
        if (entries_.empty()) return;
        all_ = s.out->scratch(p.part, bytes_);
        for (const entry& e : entries_) s.out->send({p.part, e.buffer}, {p.part, all_, e.offset}, e.bytes);
    }

    [[nodiscard]] static bool takes(const kernel_argument& argument) {
        return argument.from == kernel_argument::source::data
                   ? argument.in_table
                   : argument.from == kernel_argument::source::buffer &&
                         static_cast<launch_buffer>(argument.slot) == launch_buffer::packed;
    }

    [[nodiscard]] bound_argument argument_for(const kernel_argument& argument) const {
        if (!argument.in_table) return {bound_argument::source::buffer, all_};
        for (const entry& e : entries_)
            if (e.buffer == range_.bindings[argument.slot].buffer) return {bound_argument::source::value, e.offset};
        return {bound_argument::source::value};
    }

    void unpack() const {
        for (const entry& e : entries_)
            if (e.written) s_.out->send({range_.part, all_, e.offset}, {range_.part, e.buffer}, e.bytes);
    }

private:
    struct entry {
        buffer_id buffer;
        std::size_t offset, bytes;
        bool written;
    };
    const pass& s_;
    const launch_range& range_;
    small_vector<entry, 1> entries_;
    buffer_id all_ = no_buffer;
    std::size_t bytes_ = 0;

    FUSEL_DETAIL_COLD void add(const kernel_argument& argument) {
        constexpr std::size_t alignment = 128;
        const buffer_id buffer = range_.bindings[argument.slot].buffer;
        const array_layout& data = *s_.accesses[argument.slot].data;
        // The copy back would undo what was written through another argument.
        for (const kernel_argument& other : range_.kernel->arguments) {
            if (!argument.written || !other.written || &other == &argument || buffer == no_buffer) continue;
            const array_layout& its = *s_.accesses[other.slot].data;
            if (&its == &data || (!its.places.empty() && !data.places.empty() &&
                                  its.places[range_.part].root == data.places[range_.part].root))
                fail<unsupported>({"the statement has more targets than a kernel has arguments, and two of them share "
                                   "a buffer; split it in two"});
        }
        if (buffer == no_buffer) return;
        for (entry& e : entries_) {
            if (e.buffer != buffer) continue;
            e.written = e.written || argument.written;
            return;
        }
        entries_.push_back({buffer, bytes_, s_.out->bytes_of(buffer), argument.written});
        bytes_ += divide_up(entries_[entries_.size() - 1].bytes, alignment) * alignment;
    }
};

} // namespace fusel::detail
