#pragma once

#include <fusel/container/iterator.hpp>
#include <fusel/container/mapped_range.hpp>
#include <fusel/container/ownership.hpp>

#include <cstddef>
#include <iterator>
#include <utility>
#include <vector>

namespace fusel::detail {

/// What a matrix and a tensor have alike: padded lines, which the devices share.
template <storable T> class line_container : public expression_base {
public:
    using value_type = T;
    using size_type = std::size_t;
    using difference_type = std::ptrdiff_t;
    using reference = element_reference<T>;
    using const_reference = T;
    using iterator = device_iterator<T, false, true>;
    using const_iterator = device_iterator<T, true, true>;
    using reverse_iterator = std::reverse_iterator<iterator>;
    using const_reverse_iterator = std::reverse_iterator<const_iterator>;

    [[nodiscard]] std::size_t size() const noexcept { return data_.data().grid.lines * data_.data().grid.length; }
    [[nodiscard]] bool empty() const noexcept { return size() == 0; }

    /// The elements from the start of one line to the start of the next.
    [[nodiscard]] std::size_t pitch() const noexcept { return data_.data().grid.pitch; }

    /// Iterators go in the order of the memory, and skip the padding.
    [[nodiscard]] iterator begin() { return {data_.share(), 0}; }
    [[nodiscard]] iterator end() { return {data_.share(), size()}; }
    [[nodiscard]] const_iterator begin() const { return {data_.share(), 0}; }
    [[nodiscard]] const_iterator end() const { return {data_.share(), size()}; }
    [[nodiscard]] const_iterator cbegin() const { return begin(); }
    [[nodiscard]] const_iterator cend() const { return end(); }
    [[nodiscard]] reverse_iterator rbegin() { return reverse_iterator(end()); }
    [[nodiscard]] reverse_iterator rend() { return reverse_iterator(begin()); }
    [[nodiscard]] const_reverse_iterator rbegin() const { return const_reverse_iterator(end()); }
    [[nodiscard]] const_reverse_iterator rend() const { return const_reverse_iterator(begin()); }
    [[nodiscard]] const_reverse_iterator crbegin() const { return rbegin(); }
    [[nodiscard]] const_reverse_iterator crend() const { return rend(); }

    /// The default context, for a container that has none yet.
    [[nodiscard]] fusel::context context() const { return context_of(data_.data()); }

    /// The parts are counted in lines. All but the first two throw `out_of_range` unless `d < nparts()`.
    [[nodiscard]] std::size_t nparts() const noexcept { return data_.data().blocks.size(); }
    [[nodiscard]] std::vector<std::size_t> partition() const {
        std::vector<std::size_t> lines(nparts() + 1);
        for (std::size_t d = 1; d < lines.size(); ++d) lines[d] = first_line(data_.data(), d);
        return lines;
    }
    [[nodiscard]] std::size_t part_start(std::size_t d) const { return first_line(data_.having(d), d); }
    [[nodiscard]] std::size_t part_size(std::size_t d) const {
        return first_line(data_.having(d), d + 1) - part_start(d);
    }
    [[nodiscard]] cl::Buffer buffer(std::size_t d) const { return data_.buffer(d); }

    /// Part `d` in host memory, with its padding. Waits.
    [[nodiscard]] mapped_range<T> map(std::size_t d) { return {data_.having(d), d}; }
    [[nodiscard]] mapped_range<const T> map(std::size_t d) const { return {data_.having(d), d}; }

protected:
    variable data_;

    line_container() = default;
    explicit line_container(storage data) : data_(std::move(data)) {}
};

} // namespace fusel::detail
