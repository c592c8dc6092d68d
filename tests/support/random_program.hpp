#pragma once

// Random statements of the kinds that formulas of one axis do not reach, each with the host's model of it.

#include "host_array.hpp"

#include <set>

namespace support {

class random_program {
public:
    static constexpr unsigned kinds = 10;

    random_program(const fusel::context& ctx, unsigned seed)
        : ctx_(ctx), bits_(seed), size_{number(1, 6), number(1, 5), number(1, 40)},
          values_(random_values<int>(size_[0] * size_[1] * size_[2], seed)), x_(ctx, values_) {}

    void check(unsigned kind) {
        switch (kind) {
        case 0: two_targets(); break;
        case 1: search_beside_store(); break;
        case 2: slice_of_huge_shape(); break;
        case 3: sparse_product(); break;
        case 4: sort_of_view(); break;
        case 5: other_types(); break;
        case 6: shared_reduction(); break;
        case 7: padded_and_joined(); break;
        case 8: loop_over_target(); break;
        default: nested_reductions();
        }
        check_elements(x_, values_);
    }

private:
    fusel::context ctx_;
    std::mt19937 bits_;
    std::array<int, 3> size_;
    std::vector<int> values_;
    fusel::vector<int> x_;

    int number(int low, int high) { return low + static_cast<int>(bits_() % static_cast<unsigned>(high - low + 1)); }
    [[nodiscard]] int count() const { return static_cast<int>(values_.size()); }
    auto cube() { return reshape(x_, size_[0], size_[1], size_[2]); }

    /// A random block of the cube, and the places of its elements.
    auto block(const std::array<int, 3>& extents) {
        std::array<int, 3> starts{}, steps{};
        for (std::size_t k = 0; k < 3; ++k) {
            steps[k] = number(1, std::min(3, (size_[k] - 1) / std::max(extents[k] - 1, 1) + (size_[k] == 1 ? 1 : 0)));
            starts[k] = number(0, size_[k] - 1 - (extents[k] - 1) * steps[k]);
        }
        const auto along = [&](std::size_t k) {
            return fusel::range(starts[k], starts[k] + (extents[k] - 1) * steps[k] + 1, steps[k]);
        };
        return std::pair(view(cube(), along(0), along(1), along(2)),
                         tabulate(extents[0] * extents[1] * extents[2], [&](int i) {
                             const int a = starts[0] + i / extents[2] / extents[1] * steps[0],
                                       b = starts[1] + i / extents[2] % extents[1] * steps[1];
                             return (a * size_[1] + b) * size_[2] + starts[2] + i % extents[2] * steps[2];
                         }));
    }

    void two_targets() {
        const std::array extents{number(1, size_[0]), number(1, size_[1]), number(1, size_[2])};
        auto first = block(extents), second = block(extents), source = block(extents);
        const auto run = [&] { fusel::tie(first.first, second.first) = std::tuple(source.first + 1, -first.first); };
        const std::set<int> taken(first.second.begin(), first.second.end());
        if (std::any_of(second.second.begin(), second.second.end(), [&](int place) { return taken.contains(place); })) {
            check_error<fusel::invalid_argument>(run, {"overlap"});
            return;
        }
        run();
        const std::vector<int> old = values_;
        for (std::size_t k = 0; k < taken.size(); ++k) {
            values_[first.second[k]] = old[source.second[k]] + 1;
            values_[second.second[k]] = -old[first.second[k]];
        }
    }

    void search_beside_store() {
        std::sort(values_.begin(), values_.end());
        fusel::copy(values_, x_);
        const int sought = number(-100, 100);
        fusel::scalar<std::int64_t> place(ctx_);
        fusel::tie(x_, place) = std::forward_as_tuple(x_ + 30, searchsorted(x_, sought));
        CHECK(place.get() == std::lower_bound(values_.begin(), values_.end(), sought) - values_.begin());
        x_ += searchsorted(x_, x_);
        values_ = tabulate(count(), [&](int i) {
            return values_[i] + 30 +
                   static_cast<int>(std::lower_bound(values_.begin(), values_.end(), values_[i]) - values_.begin());
        });
    }

    void slice_of_huge_shape() {
        const std::int64_t step = number(1, 1 << 30), start = number(0, 1 << 30), end = start + step * count();
        check_elements(slice(fusel::iota(ctx_, end), start, end, step),
                       tabulate(count(), [&](std::int64_t i) { return start + step * i; }));
    }

    void sparse_product() {
        const auto places = [&] { return tabulate(2 * count(), [&](int) { return number(0, count() - 1); }); };
        const std::vector<int> rows = places(), cols = places(), old = values_;
        const auto a = fusel::sparse_matrix<double>::from_triplets(ctx_, count(), count(), rows, cols,
                                                                   std::vector(rows.size(), 2.0));
        const auto product = a * x_;
        x_ += product - reverse(product);
        for (std::size_t k = 0; k < rows.size(); ++k) {
            values_[rows[k]] += 2 * old[cols[k]];
            values_[count() - 1 - rows[k]] -= 2 * old[cols[k]];
        }
    }

    void sort_of_view() {
        const int first = number(0, count()), last = number(first, count());
        fusel::sort(reverse(slice(x_, first, last)));
        std::sort(values_.begin() + first, values_.begin() + last, std::greater<>());
    }

    void other_types() {
        const auto flags = x_.reinterpret<bool>();
        x_ = (reverse(x_.reinterpret<unsigned>()) > x_) + 2 * slice(flags, 0, 4 * count(), 4);
        values_ = tabulate(count(), [&](int i) {
            return static_cast<int>(std::cmp_greater(static_cast<unsigned>(values_[count() - 1 - i]), values_[i])) +
                   (values_[i] % 256 != 0 ? 2 : 0);
        });
    }

    /// Each element's `fold` over the line of the cube that it lies on.
    template <class Fold>
    [[nodiscard]] std::vector<int> along_lines(const std::vector<int>& all, std::size_t k, Fold fold) const {
        const int step = k == 2 ? 1 : k == 1 ? size_[2] : size_[1] * size_[2];
        return tabulate(count(), [&](int i) {
            const int first = i - i / step % size_[k] * step;
            int result = all[first];
            for (int j = 1; j < size_[k]; ++j) result = fold(result, all[first + j * step]);
            return result;
        });
    }

    /// A reduction of the cube along an axis, repeated along it.
    template <class E> auto spread(const E& reduced, std::size_t k) {
        return broadcast(reshape(reduced, k == 0 ? 1 : size_[0], k == 1 ? 1 : size_[1], k == 2 ? 1 : size_[2]),
                         {size_[0], size_[1], size_[2]});
    }

    void shared_reduction() {
        const auto first = static_cast<std::size_t>(number(0, 2)), second = static_cast<std::size_t>(number(0, 2));
        const auto below = cube() - spread(max(cube(), fusel::axis(first)), first);
        cube() = below + spread(sum(below, fusel::axis(second)), second);
        const auto tops = along_lines(values_, first, [](int a, int b) { return std::max(a, b); });
        const auto differences = tabulate(count(), [&](int i) { return values_[i] - tops[i]; });
        const auto sums = along_lines(differences, second, std::plus<>());
        values_ = tabulate(count(), [&](int i) { return differences[i] + sums[i]; });
    }

    void padded_and_joined() {
        const int k = number(0, 2), n = size_[k], before = number(0, 3 * n), after = number(0, 3 * n),
                  start = number(0, before + after + n);
        const bool symmetric = number(0, 1) == 0;
        const auto along = [&](int amount) {
            std::array<int, 3> amounts{};
            amounts[k] = amount;
            return amounts;
        };
        const fusel::axis chosen(k), first(0);
        const auto all = concat(
            pad(cube(), along(before), along(after), symmetric ? fusel::boundary::symmetric : fusel::boundary::reflect),
            -cube(), chosen);
        cube() = moveaxis(slice(moveaxis(all, chosen, first), start, start + n), first, chosen);
        const host_array old{size_, [&](auto i) { return values_[(i[0] * size_[1] + i[1]) * size_[2] + i[2]]; }};
        values_ = old.along(k, n,
                            [&](const std::vector<int>& line) {
                                return tabulate(n, [&](int i) {
                                    const int past = start + i - before - n - after;
                                    return past >= 0 ? -line[past] : line[mirrored(start + i - before, n, symmetric)];
                                });
                            })
                      .values();
    }

    void loop_over_target() {
        const auto window = [](const auto& p, auto i, auto most) {
            return fusel::for_loop(i - i % most, i, p[i], [&](auto j, auto total) {
                return fusel::branch(p[j] > total, [&] { return total + p[j]; }, [&] { return total - 1; });
            });
        };
        const int most = number(1, 9);
        x_ = fusel::traced(window)(fusel::pointer(x_), fusel::element_index(), most);
        values_ = tabulate(count(), [&](int i) { return window(values_, i, most); });
    }

    void nested_reductions() {
        const auto inner = static_cast<std::size_t>(number(1, 2));
        const auto tops = along_lines(along_lines(values_, inner, std::plus<>()), 3 - inner,
                                      [](int a, int b) { return std::max(a, b); });
        slice(x_, 0, size_[0]) = max(sum(cube(), fusel::axis(inner)), fusel::axis(1));
        for (int i = 0; i < size_[0]; ++i) values_[i] = tops[i * size_[1] * size_[2]];
    }
};

} // namespace support
