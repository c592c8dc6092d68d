// Lennard-Jones atoms in a periodic box, by the velocity Verlet method. The cell list is built on the device at each
// step. The total energy must stay within 0.1% of the first kinetic energy.
#include <fusel/fusel.hpp>

#include <cmath>
#include <iostream>

namespace {

using point = fusel::fixed_vector<double, 3>;

struct atom {
    point position, velocity, force;
    double potential;
};
FUSEL_STRUCT(atom, position, velocity, force, potential);

constexpr int side = 12, cells = 5, steps = 200, steps_per_report = 50;
constexpr double spacing = 1.1, box = side * spacing, cutoff = 2.5, dt = 0.002;

/// The number of the cell that lies `dx`, `dy` and `dz` cells from that of a position.
auto cell_near(const auto& position, const auto& dx, const auto& dy, const auto& dz) {
    const auto along = [&](int k, const auto& d) {
        return mod(fusel::cast<int>(floor(position[k] * (cells / box))) + d, cells);
    };
    return (along(0, dx) * cells + along(1, dy)) * cells + along(2, dz);
}

/// An atom with its force and its share of the potential, from one walk over the 27 cells around it.
const auto with_force = fusel::traced([](auto self, auto atoms, auto cell_starts) {
    self.force = point();
    self.potential = 0;
    return fusel::for_loop(0, 27, self, [&](auto k, auto so_far) {
        const auto cell = cell_near(self.position, k / 9 - 1, k / 3 % 3 - 1, k % 3 - 1);
        return fusel::for_loop(cell_starts[cell], cell_starts[cell + 1], so_far, [&](auto j, auto sum) {
            auto apart = self.position - atoms[j].position;
            apart -= box * rint(apart / box);
            const auto square = dot(apart, apart), sixth = 1 / (square * square * square);
            const auto acts = square > 0 && square < cutoff * cutoff;
            const double at_cutoff = std::pow(cutoff, -6);
            sum.force += where(acts, 24 * sixth * (2 * sixth - 1) / square, 0) * apart;
            sum.potential += where(acts, 2 * (sixth * (sixth - 1) - at_cutoff * (at_cutoff - 1)), 0);
            return sum;
        });
    });
});

void find_forces(fusel::vector<atom>& atoms) {
    static const auto cell_of = fusel::traced([](auto a) { return cell_near(a.position, 0, 0, 0); });
    fusel::vector<int> cell = cell_of(atoms);
    fusel::sort_by_key(cell, atoms);
    const auto starts = fusel::searchsorted(cell, fusel::iota(atoms.context(), cells * cells * cells + 1));
    atoms = with_force(atoms, fusel::pointer(atoms), fusel::pointer(starts));
}

} // namespace

int main() try {
    const fusel::context ctx;
    const auto on_lattice = fusel::traced([](auto i) {
        fusel::symbolic_t<atom> a{};
        a.position = {spacing * (i / (side * side)), spacing * (i / side % side), spacing * (i % side)};
        for (int k = 0; k < 3; ++k) a.velocity[k] = fusel::random_normal<double>(1, 3 * i + k);
        return a;
    });
    fusel::vector<atom> atoms = on_lattice(fusel::iota(ctx, side * side * side));
    auto position = fusel::member<&atom::position>(atoms), velocity = fusel::member<&atom::velocity>(atoms);
    const auto force = fusel::member<&atom::force>(atoms);
    const auto kinetic = [&] { return fusel::sum(dot(velocity, velocity)) / 2; };
    const auto energy = [&] { return kinetic() + fusel::sum(fusel::member<&atom::potential>(atoms)); };

    find_forces(atoms);
    const double first = energy(), bound = 1e-3 * kinetic();
    for (int step = steps_per_report; step <= steps; step += steps_per_report) {
        fusel::fuse(ctx, [&] {
            for (int k = 0; k < steps_per_report; ++k) {
                velocity += dt / 2 * force;
                position += dt * velocity;
                find_forces(atoms);
                velocity += dt / 2 * force;
            }
        });
        const double drift = energy() - first;
        std::cout << "step " << step << ": kinetic energy " << kinetic() << ", drift of the total " << drift << '\n'
                  << std::flush;
        if (!(std::abs(drift) <= bound)) return 1;
    }
    std::cout << "the energy of " << atoms.size() << " atoms stayed within " << bound << '\n';
} catch (const std::exception& e) {
    std::cerr << e.what() << '\n';
    return 1;
}
