#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/plan/division.hpp>

#include <cstddef>

namespace fusel::detail {

/// The buffers of one launch that its kernel has no arguments left for. They are copied side by side into one, and
/// those that it writes are copied back.
class packed_buffers {
public:
    packed_buffers(const pass& work, const launch_range& range) : work_(work), range_(range) {
        for (const kernel_argument& argument : range.kernel->arguments)
            if (argument.in_table && argument.from == kernel_argument::source::data) add(argument);
        if (entries_.empty()) return;
        all_ = work.out->scratch(range.part, bytes_);
        for (const entry& packed : entries_)
            work.out->send({range.part, packed.buffer}, {range.part, all_, packed.offset}, packed.bytes);
    }

    /// Whether an argument is the joint buffer, or the offset of one within it.
    [[nodiscard]] static bool takes(const kernel_argument& argument) {
        if (argument.from == kernel_argument::source::data) return argument.in_table;
        return argument.from == kernel_argument::source::buffer &&
               static_cast<launch_buffer>(argument.slot) == launch_buffer::packed;
    }

    [[nodiscard]] bound_argument argument_for(const kernel_argument& argument) const {
        if (!argument.in_table) return {bound_argument::source::buffer, all_};
        for (const entry& packed : entries_)
            if (packed.buffer == range_.bindings[argument.slot].buffer)
                return {bound_argument::source::value, packed.offset};
        return {bound_argument::source::value};
    }

    void unpack() const {
        for (const entry& packed : entries_)
            if (packed.written)
                work_.out->send({range_.part, all_, packed.offset}, {range_.part, packed.buffer}, packed.bytes);
    }

private:
    struct entry {
        buffer_id buffer;
        std::size_t offset, bytes;
        bool written;
    };
    const pass& work_;
    const launch_range& range_;
    small_vector<entry, 1> entries_;
    buffer_id all_ = no_buffer;
    std::size_t bytes_ = 0;

    [[nodiscard]] FUSEL_DETAIL_COLD bool share_memory(const array_layout& first, const array_layout& second) const {
        if (&first == &second) return true;
        if (first.places.empty() || second.places.empty()) return false;
        return first.places[range_.part].root == second.places[range_.part].root;
    }

    /// The copy back of a target would undo what was written to the same memory through another argument.
    FUSEL_DETAIL_COLD void require_own_memory(const kernel_argument& target) const {
        for (const kernel_argument& other : range_.kernel->arguments) {
            if (!other.written || &other == &target) continue;
            if (share_memory(*work_.accesses[other.slot].data, *work_.accesses[target.slot].data))
                fail<unsupported>({"the statement has more targets than a kernel has arguments, and two of them share "
                                   "a buffer; split it in two"});
        }
    }

    FUSEL_DETAIL_COLD void add(const kernel_argument& argument) {
        constexpr std::size_t alignment = 128;
        const buffer_id buffer = range_.bindings[argument.slot].buffer;
        if (buffer == no_buffer) return;
        if (argument.written) require_own_memory(argument);
        for (entry& packed : entries_) {
            if (packed.buffer != buffer) continue;
            packed.written = packed.written || argument.written;
            return;
        }
        entries_.push_back({buffer, bytes_, work_.out->bytes_of(buffer), argument.written});
        bytes_ += divide_up(entries_.back().bytes, alignment) * alignment;
    }
};

} // namespace fusel::detail
