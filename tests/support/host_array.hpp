#pragma once

#include "fixture.hpp"

#include <functional>

namespace support {

/// The host's model of an array of three axes: a shape, and a function of the indices.
struct host_array {
    using indices = std::array<int, 3>;

    indices size;
    std::function<int(indices)> at;

    /// Few distinct values, so that there are ties.
    static host_array mixed(indices extents) {
        return {extents, [](indices i) { return (i[0] * 131 + i[1] * 31 + i[2] * 7 + i[0] * i[1] * i[2]) % 23 - 11; }};
    }

    [[nodiscard]] std::vector<int> values() const {
        return tabulate(size[0] * size[1] * size[2],
                        [&](int k) { return at({k / size[2] / size[1], k / size[2] % size[1], k % size[2]}); });
    }

    /// The array whose lines along an axis are `change` of these, and have `length` elements.
    template <class Change> [[nodiscard]] host_array along(int k, int length, Change change) const {
        host_array result{size, [*this, k, change](indices i) {
                              const int place = i[k];
                              return change(tabulate(size[k], [&](int j) { return i[k] = j, at(i); }))[place];
                          }};
        result.size[k] = length;
        return result;
    }

    /// The array whose index `i` along an axis is `source(i)` of this one.
    template <class Source> [[nodiscard]] host_array indexed(int k, int length, Source source) const {
        return along(k, length, [=](const std::vector<int>& line) {
            return tabulate(length, [&](int i) { return line.at(source(i)); });
        });
    }

    [[nodiscard]] fusel::tensor<int, 3> on(const fusel::context& ctx, int split = 0) const {
        return {ctx, size, values(), fusel::split_axis(split)};
    }
};

template <class E> void check_array(const E& e, const host_array& expected) {
    CHECK(e.shape() == std::array<std::size_t, 3>{std::size_t(expected.size[0]), std::size_t(expected.size[1]),
                                                  std::size_t(expected.size[2])});
    const std::vector<int> values = expected.values();
    check_elements(fusel::tensor(e), std::vector<fusel::value_t<E>>(values.begin(), values.end()));
}

/// NumPy's "symmetric" index, or its "reflect".
inline int mirrored(int i, int n, bool symmetric) {
    while (n > 1 && (i < 0 || i >= n)) i = i < 0 ? -i - int(symmetric) : 2 * n - 2 + int(symmetric) - i;
    return n > 1 ? i : 0;
}

} // namespace support
