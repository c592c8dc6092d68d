#pragma once

#include <vexcl/vector_view.hpp>

#include <cstddef>
#include <span>
#include <vector>

namespace vex {
namespace detail {

/// Some elements of the vectors of one size.
class chosen_elements {
public:
    /// Throws `fusel::out_of_range`.
    template <std::integral I = std::size_t>
    chosen_elements(const std::vector<command_queue>& queues, std::size_t size, const std::vector<I>& indices)
        : indices_(fusel_context(queues), indices) {
        for (const I i : indices) fusel::detail::check_index(static_cast<std::size_t>(i), size);
    }

protected:
    fusel::vector<std::int64_t> indices_;

    /// Room for them, at a pointer or in a container. Throws `fusel::size_mismatch`.
    template <class Host> [[nodiscard]] auto room_in(Host& host) const {
        if constexpr (std::ranges::sized_range<Host>)
            fusel::detail::check_copy_sizes(indices_.size(),
                                            std::min<std::size_t>(std::ranges::size(host), indices_.size()));
        return std::span(indices_.empty() ? nullptr : &host[0], indices_.size());
    }
};

} // namespace detail

/// Called as `(x, host)`, it reads the chosen elements. Waits.
struct gather : detail::chosen_elements {
    using chosen_elements::chosen_elements;

    template <fusel::vector_expression E, class Host> void operator()(const E& from, Host&& to) const {
        fusel::copy(fusel::permute(from, indices_), room_in(to));
    }
};

/// Called as `(host, x)`, it writes them. Waits.
struct scatter : detail::chosen_elements {
    using chosen_elements::chosen_elements;

    template <class Host, fusel::writable_expression E> void operator()(const Host& from, E&& to) const {
        fusel::copy(room_in(from), fusel::permute(to, indices_));
    }
};

} // namespace vex
