#pragma once

#include <fusel/base/source_line.hpp>

#include <cstddef>
#include <functional>
#include <memory>
#include <type_traits>

namespace fusel::detail {

/// The parameter of an assignment operator. An operator cannot have a default argument, but this constructor can, and
/// so the assignment learns its line. The operator is then no template, and does not know the source's type. So the
/// constructor also keeps a pointer to the function that assigns that type, which `assign_to` calls.
///
/// A `Rule` has the constant `accepts<Source>`, and the function `assign(target, source)`.
template <class Target, class Rule> class right_side {
public:
    template <class Source>
        requires(Rule::template accepts<Source>)
    FUSEL_DETAIL_NO_SYMBOL right_side(const Source& source, source_line line = here())
        : source_(std::addressof(source)), assign_(&assign<Source>), line_(line) {}

    template <class Same>
        requires(std::is_same_v<const Same, const Target> && Rule::template accepts<Target>)
    right_side(std::reference_wrapper<Same> source, source_line line = here()) : right_side(source.get(), line) {}

    void assign_to(Target& target) const {
        const line_scope scope(line_);
        assign_(target, source_);
    }

private:
    const void* source_;
    void (*assign_)(Target&, const void*);
    source_line line_;

    template <class Source> static void assign(Target& target, const void* source) {
        Rule::assign(target, *static_cast<const Source*>(source));
    }
};

/// The parameter of `operator[]`, which learns its line as a `right_side` does.
struct index_at_line {
    std::size_t value;
    source_line line;

    template <class Index>
        requires std::is_convertible_v<const Index&, std::size_t>
    index_at_line(const Index& index, source_line called_at = here())
        : value(static_cast<std::size_t>(index)), line(called_at) {}
};

} // namespace fusel::detail
