#pragma once

#include "random_expression.hpp"

#include <fusel/runtime/context_state.hpp>

namespace support {

/// One to three parts, each under either schedule.
inline fusel::context random_context(unsigned seed) {
    static const fusel::context lender = new_context(3); // making a queue is slow on some drivers
    const fusel::context ctx(tabulate(1 + seed % 3, [](std::size_t d) { return lender.queue(d); }),
                             fusel::equal_weights);
    for (std::size_t d = 0; d < ctx.size(); ++d)
        if ((seed / 3 + d) % 4 == 0) traits(ctx, d).gpu_schedule = !traits(ctx, d).gpu_schedule;
    return ctx;
}

/// Writes a formula, which may read the target's vector, through views of that vector.
class random_statement {
public:
    random_statement(const fusel::context& ctx, unsigned kinds, unsigned numbers)
        : ctx_(ctx), make_(ctx, kinds, numbers), size_(make_.number(1, numbers % 4 == 3 ? largest_or(20000) : 100)) {
        make_.description = "FUSEL_TEST_SEED=" + std::to_string(kinds) + ", round " + std::to_string(numbers % 4) +
                            ", " + std::to_string(size_) + " elements:";
        fusel::device_weights& weights = state_of(ctx).weights;
        for (double& weight : weights) weight = make_.number(0, 3);
        weights[make_.number(0, static_cast<int>(ctx.size()) - 1)] += 1;
    }

    void check() {
        make_.with_type([&]<class T>(T) { check_as<T>(); });
    }

private:
    fusel::context ctx_;
    expression_maker make_;
    int size_;

    template <class T> void check_as() {
        std::vector<T> expected = make_.values<T>(size_);
        fusel::vector<T> x(ctx_, expected);
        const modelled<T> target =
            make_.views_of(modelled<T>(x, expected, tabulate(size_, [](int i) { return i; })), make_.kind(3), true);
        make_.description += " =";
        modelled<T> source =
            expression_maker::converted<T>(make_.formula(modelled<T>(x, expected), target.size(), make_.kind(3)));
        const unsigned form = make_.kind(5);
        INFO(make_.description << " in form " << form);
        run(form, target, source);
        for (int i = 0; i < target.size(); ++i) expected[target.places[i]] = source.values[i];
        check_elements(x, expected);
    }

    /// Leaves what the target should hold in the source's values.
    template <class T> void run(unsigned form, const modelled<T>& target, modelled<T>& source) {
        std::vector<T>& values = source.values;
        if (form == 0) {
            fusel::scalar<double> total(ctx_, 1);
            fusel::scalar<std::size_t> place(ctx_);
            fusel::tie(target.view(), total, place) = std::tuple(
                source.view(), total + fusel::lazy::sum<double>(source.view()), fusel::lazy::argmin(source.view()));
            CHECK(total.get() == std::accumulate(values.begin(), values.end(), 1.0));
            CHECK(std::cmp_equal(place.get(), std::min_element(values.begin(), values.end()) - values.begin()));
        } else if (form == 1) {
            fusel::inclusive_scan(source.view(), target.view(), [](auto a, auto b) { return max(a, b); });
            for (std::size_t i = 1; i < values.size(); ++i) values[i] = std::max<T>(values[i - 1], values[i]);
        } else if (form == 2) {
            fusel::vector<double> inexact(ctx_, values.size());
            fusel::tie(inexact, target.view()) =
                std::tuple(sin(source.view() / 3.0) + sqrt(abs(1.0 * source.view())), source.view());
            check_elements(inexact,
                           tabulate(values.size(),
                                    [&](std::size_t i) {
                                        return std::sin(values[i] / 3.0) + std::sqrt(std::abs(1.0 * values[i]));
                                    }),
                           std::same_as<T, float> ? 1e-5 : 1e-6);
        } else {
            target.view() = source.view();
        }
    }
};

} // namespace support
