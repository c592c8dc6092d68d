// Solves A x = b for the matrix in a Matrix Market file, where b is A times a vector of ones.
//
//     matrix_market FILE [cg | bicgstab | gmres] [amg | ilu0 | jacobi | none] [PARTS]
//
// A symmetric matrix with a positive diagonal gets cg and amg. Any other gets gmres, and ilu0 unless that meets a zero
// pivot. PARTS cuts the matrix into that many parts, on the devices in turn.
#include <fusel/fusel.hpp>

#include <chrono>
#include <functional>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using sparse = fusel::sparse_matrix<double>;
using preconditioner = std::function<fusel::vector<double>(const fusel::vector<double>&)>;

struct choices {
    std::string solver, inverse;
    std::size_t parts = 0;

    explicit choices(const std::vector<std::string>& words) {
        for (const std::string& word : words) {
            if (word == "cg" || word == "bicgstab" || word == "gmres")
                solver = word;
            else if (word == "amg" || word == "ilu0" || word == "jacobi" || word == "none")
                inverse = word;
            else if (word.size() <= 2 && word.find_first_not_of("0123456789") == std::string::npos &&
                     word.find_first_not_of('0') != std::string::npos)
                parts = std::stoul(word);
            else
                throw std::runtime_error("'" + word +
                                         "' is no solver, no preconditioner, and no number of parts from 1 to 99");
        }
    }

    [[nodiscard]] fusel::context context() const {
        const fusel::context all;
        std::vector<cl::Device> devices(parts);
        for (std::size_t d = 0; d < parts; ++d) devices[d] = all.device(d % all.size());
        return parts == 0 ? all : fusel::context(devices, fusel::equal_weights);
    }
};

bool suits_cg(const sparse& a) {
    const fusel::vector<double> probe = fusel::random_uniform<double>(1, fusel::iota(a.context(), a.rows()));
    return fusel::all_of(a.diagonal() > 0) &&
           fusel::norm_2(a * probe - transpose(a) * probe) <= 1e-12 * fusel::norm_2(a * probe);
}

/// An empty name chooses, and becomes that of the choice.
preconditioner set_up(std::string& name, const sparse& a) {
    if (name == "amg") {
        fusel::amg levels(a);
        std::cout << levels;
        return levels;
    }
    if (name == "ilu0") return fusel::ilu0(a);
    if (name == "jacobi") return fusel::jacobi(a);
    if (name == "none") return [](const fusel::vector<double>& r) { return r; };
    try {
        return set_up(name = "ilu0", a);
    } catch (const fusel::invalid_argument& e) {
        std::cout << e.what() << '\n';
        return set_up(name = "jacobi", a);
    }
}

} // namespace

int main(int argc, char** argv) try {
    if (argc < 2)
        throw std::runtime_error(
            "usage: matrix_market FILE [cg | bicgstab | gmres] [amg | ilu0 | jacobi | none] [PARTS]");
    choices chosen({argv + 2, argv + argc});
    const fusel::context ctx = chosen.context();
    auto start = std::chrono::steady_clock::now();
    const auto lap = [&](const char* what) {
        ctx.finish();
        const auto before = std::exchange(start, std::chrono::steady_clock::now());
        std::cout << what << ": " << std::chrono::duration<double>(start - before).count() << " s\n" << std::flush;
    };

    const sparse a = fusel::load_matrix_market<double>(ctx, argv[1]);
    std::cout << a.rows() << " x " << a.cols() << ", " << a.nonzeros() << " entries, in " << ctx.size() << " part(s)\n";
    lap("reading");
    if (a.rows() != a.cols()) throw std::runtime_error("only a square matrix can be solved for");

    const bool is_definite = suits_cg(a);
    if (chosen.solver.empty()) chosen.solver = is_definite ? "cg" : "gmres";
    if (chosen.inverse.empty() && is_definite) chosen.inverse = "amg";
    const preconditioner m = set_up(chosen.inverse, a);
    lap("set-up");

    const fusel::vector<double> b = a * fusel::vector<double>(ctx, a.cols(), 1);
    fusel::vector<double> x;
    std::size_t shown = 0;
    const fusel::solver_options options{
        .max_iterations = 5000, .restart = 100, .progress = [&](std::size_t k, double estimate) {
            if (k > shown + shown / 4)
                std::cout << "iteration " << (shown = k) << ": " << estimate << '\n' << std::flush;
        }};
    const fusel::solver_result result = chosen.solver == "cg"      ? fusel::cg(a, b, x, options, m)
                                        : chosen.solver == "gmres" ? fusel::gmres(a, b, x, options, m)
                                                                   : fusel::bicgstab(a, b, x, options, m);
    lap("solving");
    std::cout << chosen.solver << " with " << chosen.inverse << (result.converged ? " converged" : " did not converge")
              << " in " << result.iterations << " iterations, true relative residual " << result.residual << '\n';
    return result.converged ? 0 : 2;
} catch (const std::exception& e) {
    std::cerr << e.what() << '\n';
    return 1;
}
