// Functions with loops of their own, and arrays of small vectors.
#include "harness/device_data.hpp"
#include "rows/particle_formulas.hpp"
#include "rows/rows.hpp"

#include <array>
#include <complex>

namespace {

using point = fusel::fixed_vector<float, 3>;
using fusel::for_loop, fusel::pointer;

const auto asian_payoff = fusel::traced([](auto path) {
    // Four steps share a block of random bits.
    const auto [price, total] =
        for_loop(0, path_steps / 4, std::pair(fusel::symbolic<float>(100), 0.0F), [&](auto block, auto state) {
            for (int k = 0; k < 4; ++k) {
                state.first *= exp(drift_a_step + spread_a_step * fusel::random_normal<float>(
                                                                      1, 4 * (path * (path_steps / 4) + block) + k));
                state.second += state.first;
            }
            return state;
        });
    return max(total / path_steps - 100, 0);
});

const auto escape_time = fusel::traced([](auto cx, auto cy) {
    const auto goes_on = [](auto s) {
        const auto [x, y, steps] = s;
        return x * x + y * y <= 4 && steps < most_escape_steps;
    };
    const auto next = [&](auto s) {
        const auto [x, y, steps] = s;
        return std::tuple(x * x - y * y + cx, 2 * x * y + cy, steps + 1);
    };
    return std::get<2>(fusel::while_loop(std::tuple(cx, cy, 0), goes_on, next));
});

const auto lennard_jones = fusel::traced([](auto i, auto own, auto atoms, auto lists) {
    return for_loop(0, lists.extent(0), point(), [&](auto k, auto force) {
        const auto apart = atoms[lists(k, i)] - own;
        const auto inverse = 1 / dot(apart, apart), sixth = inverse * inverse * inverse;
        return force + 24 * inverse * sixth * (1 - 2 * sixth) * apart;
    });
});

const auto gravity = fusel::traced([](auto own, auto bodies) {
    return for_loop(0, bodies.size(), point(), [&](auto k, auto force) {
        const auto apart = bodies[k] - own;
        const auto inverse = rsqrt(dot(apart, apart) + softening);
        return force + inverse * inverse * inverse * apart;
    });
});

/// A trial whose results are an expression of what `run` writes.
template <class Run, class Results> trial trial_of(Run run, const Results& results) {
    return {std::move(run), [] { fusel::context().finish(); },
            [results](std::size_t i) -> double { return results[i]; }};
}

template <class T> auto filled(std::size_t n, unsigned k) {
    fusel::vector<T> x(fusel::context(), n);
    auto numbers = x.template reinterpret<fusel::real_t<T>>();
    numbers = device_input(x.context(), numbers.size(), k);
    return x;
}

fusel::vector<point> atoms_of(std::size_t n) {
    std::vector<point> host(n);
    for (int i = 0; std::cmp_less(i, n); ++i)
        host[i] = {atom_coordinate(i, 0), atom_coordinate(i, 1), atom_coordinate(i, 2)};
    return fusel::vector(host);
}

/// The sizes are this many times a CPU's.
std::size_t particle_scale() { return on_gpu() ? 64 : 1; }

/// The first coordinate of the sum of `pull(squared distance) * (other - own)`.
template <class Other, class Pull> double force_on(std::size_t i, int count, Other other, Pull pull) {
    double force = 0;
    for (int k = 0; k < count; ++k) {
        std::array<double, 3> apart{};
        for (int c = 0; c < 3; ++c)
            apart.at(c) = atom_coordinate(other(k), c) - atom_coordinate(static_cast<int>(i), c);
        force += pull(apart[0] * apart[0] + apart[1] * apart[1] + apart[2] * apart[2]) * apart[0];
    }
    return force;
}

row small_systems_row() {
    const auto make = [](std::size_t n) {
        using square = fusel::fixed_matrix<float, 4, 4>;
        using column = fusel::fixed_vector<float, 4>;
        const fusel::vector<square> a = filled<square>(n, 0) + square(0, 4, 0, 0, 4, 0, 0, 0, 0, 0, 0, 4, 0, 0, 4, 0);
        const fusel::vector<column> b = prod(a, filled<column>(n, 1));
        const auto x = std::make_shared<fusel::vector<column>>(n);
        return trial_of([=] { *x = solve(a, b); }, +fusel::component<0>(*x));
    };
    return {.name = "systems of 4/float",
            .n = particle_scale() << 16U,
            .expected = [](std::size_t i) { return input(4 * i, 1); },
            .batch = 10,
            .by_fusel = make};
}

/// The row's `n` counts numbers, of which an element `T` may have several.
template <class T> row triad_of_elements_row(const std::string& name) {
    using number = fusel::real_t<T>;
    const std::size_t numbers = (particle_scale() << 20U) * 3;
    const auto make = [](std::size_t n) {
        const std::size_t size = n * sizeof(number) / sizeof(T);
        const auto a = std::make_shared<fusel::vector<T>>(size);
        return trial_of([a, b = filled<T>(size, 0), c = filled<T>(size, 1)] { *a = b + 3 * c; },
                        +a->template reinterpret<number>());
    };
    return {.name = name,
            .n = numbers,
            .bytes = bytes_of<number>(3 * numbers),
            .expected = [](std::size_t i) { return input(i, 0) + 3 * input(i, 1); },
            .tolerance = 2e-3,
            .batch = 10,
            .baseline = triad_row<float>().name,
            .by_fusel = make};
}

const registration particles([] {
    add_row(asian_option_row());
    add_row(mandelbrot_row());
    add_row(lennard_jones_row());
    add_row(gravity_row());
    add_row(small_systems_row());
    add_row(triad_of_elements_row<point>("triad of triples/float"));
    add_row(triad_of_elements_row<fusel::half>("triad of halves/float"));
});

} // namespace

/// The contenders draw different numbers, so only the price is checked.
row asian_option_row() {
    const auto run = [](floats& d) { d.values = {mean(asian_payoff(fusel::iota(d.ctx, d.out.size())))}; };
    return {.name = "Asian option/float",
            .n = particle_scale() << 16U,
            .results = 1,
            .expected = [](std::size_t) { return 6.08; },
            .tolerance = 0.02,
            .batch = 1,
            .by_fusel = on_vectors<float>(0, run)};
}

row mandelbrot_row() {
    const std::size_t width = picture_side();
    const auto expected = [=](std::size_t i) {
        const auto scaled = [=](std::size_t at) { return 3.0 * static_cast<double>(at) / static_cast<double>(width); };
        const std::complex c(scaled(i % width) - 2, scaled(i / width) - 1.5);
        int steps = 0;
        for (auto z = c; std::norm(z) <= 4 && steps < most_escape_steps; ++steps) z = z * z + c;
        return steps;
    };
    const auto run = [](floats& d) {
        const auto along = [](int k) {
            return fusel::cast<float>(fusel::axis_index(k)) * (3.0F / static_cast<float>(picture_side()));
        };
        reshape(d.out, picture_side(), -1) = escape_time(along(1) - 2, along(0) - 1.5F);
    };
    return {.name = "Mandelbrot/float",
            .n = width * width,
            .expected = expected,
            .tolerance = 0,
            .batch = 1,
            .by_fusel = on_vectors<float>(0, run)};
}

row lennard_jones_row() {
    const std::size_t count = particle_scale() << 14U;
    const auto expected = [=](std::size_t i) {
        return force_on(
            i, neighbours, [=](int k) { return neighbour_of(static_cast<int>(i), k, static_cast<int>(count)); },
            [](double square) { return 24 * std::pow(square, -4) * (1 - 2 * std::pow(square, -3)); });
    };
    const auto make = [](std::size_t n) {
        const auto forces = std::make_shared<fusel::vector<point>>(n);
        fusel::matrix<int> lists(neighbours, n);
        lists = neighbour_of(fusel::axis_index(1), fusel::axis_index(0), static_cast<int>(n));
        return trial_of(
            [=, atoms = atoms_of(n)] {
                *forces = lennard_jones(fusel::element_index(), atoms, pointer(atoms), pointer(lists));
            },
            +fusel::component<0>(*forces));
    };
    return {.name = "Lennard-Jones/float",
            .n = count,
            .expected = expected,
            .tolerance = 1e-3,
            .batch = 10,
            .by_fusel = make};
}

row gravity_row() {
    const std::size_t count = particle_scale() << 10U;
    const auto expected = [=](std::size_t i) {
        return force_on(
            i, static_cast<int>(count), [](int k) { return k; },
            [](double square) { return std::pow(square + softening, -1.5); });
    };
    const auto make = [](std::size_t n) {
        const auto forces = std::make_shared<fusel::vector<point>>(n);
        return trial_of([forces, bodies = atoms_of(n)] { *forces = gravity(bodies, pointer(bodies)); },
                        +fusel::component<0>(*forces));
    };
    return {.name = "gravity/float", .n = count, .expected = expected, .tolerance = 1e-3, .batch = 1, .by_fusel = make};
}
