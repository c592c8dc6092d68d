#pragma once

#include <fusel/exec/launch.hpp>

#include <cstddef>
#include <cstdint>

namespace fusel::detail {

/// One launch of a kernel that has a skeleton of its own, such as a pass of a sort, on the blocks of one part. It is a
/// statement whose graph only lists what the generator needs, so it is cached and launched as any other.
class routine {
public:
    routine(context_state& ctx, std::size_t d) : s_(&ctx, shape::line(1)), piece_{d, {0, 1}} {}

    /// Storage without a context stands for a null pointer.
    routine& reads(const storage& data, type of) { return add_buffer(op::own, data, of); }
    routine& writes(const storage& data, type of) { return add_buffer(op::store, data, of); }

    /// Reads a whole copy of `data` that is on the part.
    routine& reads(const storage& data, type of, cl_mem copy) {
        reads(data, of).piece_.bindings.back().buffer = copy;
        return *this;
    }

    routine& number(std::size_t value) {
        s_.add_parameter(type::index, &value);
        return *this;
    }

    /// A number that the kernel is built for.
    routine& setting(std::size_t value) {
        s_.code.constant(type::u64, value);
        return *this;
    }

    routine& calls(const function* f) {
        s_.code.add({.kind = op::function, .of = type::boolean, .definition = f});
        return *this;
    }

    void run(generator generate, std::size_t groups) {
        prepare(s_, piece_, generate);
        piece_.tiles.groups = groups;
        launch(s_, piece_);
    }

private:
    statement s_;
    piece piece_;

    routine& add_buffer(op kind, const storage& data, type of) {
        s_.code.add({.kind = kind, .of = of, .slot = s_.accesses.size()});
        s_.accesses.push_back({&data, of, kind, no_map, false});
        piece_.bindings.push_back({data.ctx ? data.handle(piece_.part) : nullptr, {}});
        return *this;
    }
};

} // namespace fusel::detail
