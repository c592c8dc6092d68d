#pragma once

#include <fusel/plan/launch.hpp>

#include <cstddef>

namespace fusel::detail {

/// One launch of a kernel that has a skeleton of its own, such as a pass of a sort, on the blocks of one part. It is a
/// pass whose graph only lists what the generator needs, so it is cached and launched as any other.
class routine {
public:
    routine(plan_builder& out, std::size_t d) : s_(out, shape::line(1)), range_{d, {0, 1}} {}

    /// A null array stands for a null pointer.
    routine& reads(const array_layout* data, type of) { return add_buffer(op::own, data, of); }
    routine& writes(const array_layout* data, type of) { return add_buffer(op::store, data, of); }

    routine& number(std::size_t value) {
        s_.add_parameter(type::index, value);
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

    void launch(kernel_family family, generator generate, std::size_t groups) {
        prepare(s_, range_, variant_for(s_, range_, family), generate);
        range_.tiles.groups = groups;
        detail::launch(s_, range_);
    }

private:
    pass s_;
    launch_range range_;

    FUSEL_DETAIL_NOINLINE routine& add_buffer(op kind, const array_layout* data, type of) {
        s_.code.add({.kind = kind, .of = of, .slot = range_.bindings.size()});
        if (data != nullptr) s_.accesses.push_back({data, of, kind, no_map, false});
        range_.bindings.push_back({data != nullptr ? data->handle(range_.part) : no_buffer, {}});
        return *this;
    }
};

} // namespace fusel::detail
