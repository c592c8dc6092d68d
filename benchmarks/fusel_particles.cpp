// fusel on loops and small vectors.
#include "device_data.hpp"
#include "particle_formulas.hpp"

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

template <class T> void enter_triad(const char* name) {
    enter(name, "fusel", [](std::size_t n) {
        const std::size_t size = n * sizeof(fusel::real_t<T>) / sizeof(T);
        const auto a = std::make_shared<fusel::vector<T>>(size);
        return trial_of([a, b = filled<T>(size, 0), c = filled<T>(size, 1)] { *a = b + 3 * c; },
                        +a->template reinterpret<fusel::real_t<T>>());
    });
}

void enter_particles() {
    enter_fusel<float>("Asian option", 0, [](device_data<float>& d) {
        d.values = {mean(asian_payoff(fusel::iota(d.ctx, d.out.size())))};
    });
    enter_fusel<float>("Mandelbrot", 0, [](device_data<float>& d) {
        const auto along = [](int k) {
            return fusel::cast<float>(fusel::axis_index(k)) * (3.0F / static_cast<float>(picture_side()));
        };
        reshape(d.out, picture_side(), -1) = escape_time(along(1) - 2, along(0) - 1.5F);
    });
    enter("Lennard-Jones/float", "fusel", [](std::size_t n) {
        const auto forces = std::make_shared<fusel::vector<point>>(n);
        fusel::matrix<int> lists(neighbours, n);
        lists = neighbour_of(fusel::axis_index(1), fusel::axis_index(0), static_cast<int>(n));
        return trial_of(
            [=, atoms = atoms_of(n)] {
                *forces = lennard_jones(fusel::element_index(), atoms, pointer(atoms), pointer(lists));
            },
            +fusel::component<0>(*forces));
    });
    enter("gravity/float", "fusel", [](std::size_t n) {
        const auto forces = std::make_shared<fusel::vector<point>>(n);
        return trial_of([forces, bodies = atoms_of(n)] { *forces = gravity(bodies, pointer(bodies)); },
                        +fusel::component<0>(*forces));
    });
    enter("systems of 4/float", "fusel", [](std::size_t n) {
        using square = fusel::fixed_matrix<float, 4, 4>;
        using column = fusel::fixed_vector<float, 4>;
        const fusel::vector<square> a = filled<square>(n, 0) + square(0, 4, 0, 0, 4, 0, 0, 0, 0, 0, 0, 4, 0, 0, 4, 0);
        const fusel::vector<column> b = prod(a, filled<column>(n, 1));
        const auto x = std::make_shared<fusel::vector<column>>(n);
        return trial_of([=] { *x = solve(a, b); }, +fusel::component<0>(*x));
    });
    enter_triad<point>("triad of triples/float");
    enter_triad<fusel::half>("triad of halves/float");
}

const contender_file file(enter_particles);

} // namespace
