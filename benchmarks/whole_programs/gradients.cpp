// Gradients, each beside the value alone.
//
// A *model* is a program with `loss()`, the tuple of its `inputs()`, and the same on the host: `first_input(n)`, and
// `loss_on_host` as a function of that. The host takes its gradient by complex steps, which are exact to rounding.
#include "whole_programs/program.hpp"

#include <complex>
#include <memory>
#include <tuple>

namespace {

namespace lazy = fusel::lazy;
using complex = std::complex<double>;
using complex_vector = std::vector<complex>;

complex_vector complex_numbers(unsigned k, std::size_t count, double less = 0, double factor = 1) {
    complex_vector values(count);
    for (std::size_t i = 0; i < count; ++i) values[i] = (in(i, k) - less) * factor;
    return values;
}

template <class Term> complex complex_sum(std::size_t count, Term term) {
    complex total = 0;
    for (std::size_t i = 0; i < count; ++i) total += term(i);
    return total;
}

template <class Model> struct value_of : program {
    Model model{static_cast<const program&>(*this)};
    fusel::vector<double> value{ctx, 1};

    void run() { value = model.loss(); }
    [[nodiscard]] const auto& result() const { return value; }

    static host_vector on_host(std::size_t n, int steps) {
        return {Model::loss_on_host(n, steps, Model::first_input(n)).real()};
    }
};

template <class Model> auto all_gradients(const Model& model) {
    return std::apply([&](const auto&... each) { return fusel::value_and_grad([&] { return model.loss(); }, each...); },
                      model.inputs());
}

template <class Model> struct gradient_of : program {
    Model model{static_cast<const program&>(*this)};
    using gradients = decltype(all_gradients(std::declval<Model>()));
    std::unique_ptr<gradients> found{};

    void run() {
        ctx.set_tape_limit(std::size_t{8} << 30U);
        found.reset();
        found = std::make_unique<gradients>(all_gradients(model));
    }
    [[nodiscard]] const auto& result() const { return std::get<1>(*found); }

    static host_vector on_host(std::size_t n, int steps) {
        constexpr double step = 1e-30;
        complex_vector point = Model::first_input(n);
        host_vector gradient;
        for (complex& element : point) {
            element.imag(step);
            gradient.push_back(Model::loss_on_host(n, steps, point).imag() / step);
            element.imag(0);
        }
        return gradient;
    }
};

struct rosenbrock : program {
    fusel::vector<double> x = numbers(0, n);

    [[nodiscard]] auto inputs() const { return std::tie(x); }
    [[nodiscard]] auto loss() const {
        const auto a = slice(x, 0, n - 1), b = slice(x, 1, n);
        return lazy::sum(100 * square(b - a * a) + square(1 - a));
    }

    static complex_vector first_input(std::size_t n) { return complex_numbers(0, n); }
    static complex loss_on_host(std::size_t n, int /*steps*/, const complex_vector& x) {
        return complex_sum(n - 1, [&](auto i) {
            const complex valley = x[i + 1] - x[i] * x[i];
            return 100.0 * valley * valley + (1.0 - x[i]) * (1.0 - x[i]);
        });
    }
};

/// The Allen-Cahn equation on a torus, by Runge and Kutta's steps or by Euler's.
template <class T, bool IsRungeKutta> struct phase_field : program {
    static constexpr double dt = IsRungeKutta ? 0.01 : 1e-4;
    using field = fusel::matrix<T>;
    field start = table<T>(0, n, n) - 1;

    template <class E> static auto rate(const E& f) {
        constexpr auto around = fusel::boundary::periodic;
        return shift(f, {-1, 0}, around) + shift(f, {1, 0}, around) + shift(f, {0, -1}, around) +
               shift(f, {0, 1}, around) - 3 * f - f * f * f;
    }

    [[nodiscard]] auto inputs() const { return std::tie(start); }
    [[nodiscard]] fusel::scalar<T> loss() const {
        field u = start;
        for (int step = 0; step < steps; ++step) {
            if constexpr (IsRungeKutta) {
                const field k1 = rate(u), k2 = rate(u + dt / 2 * k1), k3 = rate(u + dt / 2 * k2),
                            k4 = rate(u + dt * k3);
                u += dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4);
            } else {
                u += dt * rate(u);
            }
        }
        return lazy::sum(u * u);
    }

    static complex_vector first_input(std::size_t n) { return complex_numbers(0, n * n, 1); }
    static complex loss_on_host(std::size_t n, int steps, complex_vector u) {
        const auto rate_at = [&](double length, const complex_vector& slope) {
            const auto f = [&](std::size_t i, std::size_t j) {
                return u[i % n * n + j % n] + length * slope[i % n * n + j % n];
            };
            complex_vector found(n * n);
            for_each_point(n, 0, [&](auto i, auto j) {
                found[i * n + j] =
                    f(i + n - 1, j) + f(i + 1, j) + f(i, j + n - 1) + f(i, j + 1) - (3.0 + f(i, j) * f(i, j)) * f(i, j);
            });
            return found;
        };
        for (int step = 0; step < steps; ++step) {
            const complex_vector k1 = rate_at(0, u), k2 = rate_at(dt / 2, k1), k3 = rate_at(dt / 2, k2),
                                 k4 = rate_at(dt, k3);
            for (std::size_t k = 0; k < u.size(); ++k)
                u[k] += IsRungeKutta ? dt / 6 * (k1[k] + 2.0 * k2[k] + 2.0 * k3[k] + k4[k]) : dt * k1[k];
        }
        return complex_sum(u.size(), [&](auto k) { return u[k] * u[k]; });
    }
};

struct logistic_loss : program {
    static constexpr std::size_t features = 128;
    fusel::matrix<float> samples = table<float>(0, n, features) - 1;
    fusel::vector<float> labels = numbers<float>(1, n) > 1, weights = numbers<float>(2, features) - 1;

    [[nodiscard]] auto inputs() const { return std::tie(weights); }
    [[nodiscard]] fusel::scalar<float> loss() const {
        const fusel::vector<float> scores = prod(samples, weights);
        return lazy::mean(log1p(exp(scores)) - labels * scores);
    }

    static complex_vector first_input(std::size_t /*n*/) { return complex_numbers(2, features, 1); }
    static complex loss_on_host(std::size_t n, int /*steps*/, const complex_vector& weights) {
        return complex_sum(n, [&](auto i) {
            const complex score =
                complex_sum(features, [&](auto j) { return (in(i * features + j, 0) - 1) * weights[j]; });
            return (std::log(1.0 + std::exp(score)) - (in(i, 1) > 1 ? score : 0.0)) / static_cast<double>(n);
        });
    }
};

/// Three layers, whose width grows with the number of samples.
struct perceptron : program {
    static std::size_t width_for(std::size_t n) { return std::max<std::size_t>(n / 32, 4); }
    static double scale_for(std::size_t n) { return 4 / std::sqrt(width_for(n)); }

    std::size_t width = width_for(n);
    fusel::matrix<float> samples = table<float>(0, n, width) - 1;
    fusel::matrix<float> first = (table<float>(1, width, width) - 1) * scale_for(n);
    fusel::matrix<float> second = (table<float>(2, width, width) - 1) * scale_for(n);
    fusel::vector<float> third = (numbers<float>(3, width) - 1) * scale_for(n), targets = numbers<float>(4, n);

    [[nodiscard]] auto inputs() const { return std::tie(first, second, third); }
    [[nodiscard]] fusel::scalar<float> loss() const {
        const fusel::matrix<float> hidden = tanh(prod(samples, first)), deeper = tanh(prod(hidden, second));
        return lazy::mean(square(prod(deeper, third) - targets));
    }

    static complex_vector first_input(std::size_t n) {
        return complex_numbers(1, width_for(n) * width_for(n), 1, scale_for(n));
    }
    static complex loss_on_host(std::size_t n, int /*steps*/, const complex_vector& first) {
        const std::size_t width = width_for(n);
        const auto layer = [&](const complex_vector& rows, const complex_vector& weights) {
            complex_vector found(rows.size());
            for (std::size_t k = 0; k < found.size(); ++k)
                found[k] = std::tanh(complex_sum(
                    width, [&](auto j) { return rows[k / width * width + j] * weights[j * width + k % width]; }));
            return found;
        };
        const complex_vector deeper =
            layer(layer(complex_numbers(0, n * width, 1), first), complex_numbers(2, width * width, 1, scale_for(n)));
        const complex_vector third = complex_numbers(3, width, 1, scale_for(n));
        return complex_sum(n, [&](auto i) {
            const complex miss =
                complex_sum(width, [&](auto j) { return deeper[i * width + j] * third[j]; }) - in(i, 4);
            return miss * miss / static_cast<double>(n);
        });
    }
};

/// The negative log-likelihood of components with diagonal covariances, apart from a constant.
struct gaussian_mixture : program {
    static constexpr std::size_t components = 16, coordinates = 8;
    fusel::matrix<double> points = table(0, n, coordinates), means = table(1, components, coordinates);
    fusel::matrix<double> log_precisions = table(2, components, coordinates);

    [[nodiscard]] auto inputs() const { return std::tie(means, log_precisions); }
    [[nodiscard]] fusel::scalar<double> loss() const {
        const auto apart = expand_dims(points, axis(1)) - expand_dims(means, axis(0));
        const auto logs = expand_dims(log_precisions, axis(0));
        const fusel::matrix<double> scores = sum(logs - exp(logs) * square(apart), axis(2)) / 2;
        const fusel::vector<double> best = fusel::stop_gradient(max(scores, axis(1)));
        return -lazy::mean(best + log(sum(exp(scores - expand_dims(best, axis(1))), axis(1))));
    }

    static complex_vector first_input(std::size_t /*n*/) { return complex_numbers(1, components * coordinates); }
    static complex loss_on_host(std::size_t n, int /*steps*/, const complex_vector& means) {
        const auto density = [&](std::size_t i, std::size_t c) {
            return std::exp(complex_sum(coordinates, [&](auto d) {
                const complex apart = in(i * coordinates + d, 0) - means[c * coordinates + d];
                const double log_precision = in(c * coordinates + d, 2);
                return (log_precision - std::exp(log_precision) * apart * apart) / 2.0;
            }));
        };
        return complex_sum(n, [&](auto i) {
            return -std::log(complex_sum(components, [&](auto c) { return density(i, c); })) / static_cast<double>(n);
        });
    }
};

template <class Model> void add_model(const std::string& name, std::size_t n, int steps = 1) {
    add_program<value_of<Model>>("value of " + name, n, steps);
    add_program<gradient_of<Model>>("gradient of " + name, n, steps);
}

const registration gradient_programs([] {
    add_model<rosenbrock>("Rosenbrock/double", std::size_t{1} << 26U);
    add_model<phase_field<double, true>>("RK4 steps/double", 1024, 100);
    add_model<logistic_loss>("logistic loss/float", std::size_t{1} << 20U);
    add_model<perceptron>("perceptron/float", 16384);
    add_model<gaussian_mixture>("Gaussian mixture/double", std::size_t{1} << 20U);
    add_model<phase_field<float, false>>("long run/float", 2048, 10000);
});

} // namespace
