// Solves A x = b for the matrix in a Matrix Market file, where b is A times a vector of ones.
//
//     matrix_market FILE [cg | bicgstab | gmres] [PARTS]
//
// Symmetric files get cg, and others gmres. PARTS cuts the matrix into that many parts, on the devices in turn.
#include <fusel/fusel.hpp>
#include <fusel/interop/eigen.hpp>

#include <unsupported/Eigen/SparseExtra>

#include <algorithm>
#include <cctype>
#include <climits>
#include <fstream>
#include <iostream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using host_matrix = Eigen::SparseMatrix<double>;

/// Whether a line is just these fields.
template <class... Field> bool parse(const std::string& line, Field&... fields) {
    std::istringstream in(line);
    std::string rest;
    return (in >> ... >> fields) && !(in >> rest);
}

/// Whether the first line announces one triangle of a symmetric matrix.
bool read_banner(std::string line) {
    for (char& c : line) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    std::string mark, object, format, field, symmetry;
    if (!parse(line, mark, object, format, field, symmetry) || mark != "%%matrixmarket" || object != "matrix")
        throw std::runtime_error("line 1 is not a plain '%%MatrixMarket matrix FORMAT FIELD SYMMETRY'");
    if (format != "coordinate") throw std::runtime_error("cannot read the '" + format + "' format, only 'coordinate'");
    if (field != "real" && field != "integer")
        throw std::runtime_error("cannot read '" + field + "' values, only 'real' and 'integer'");
    if (symmetry != "general" && symmetry != "symmetric")
        throw std::runtime_error("cannot read '" + symmetry + "' storage, only 'general' and 'symmetric'");
    return symmetry == "symmetric";
}

/// Eigen's reader ignores the banner, and passes over what it does not understand. So this refuses such files first.
/// It returns whether the storage is symmetric.
bool check_file(const std::string& path) {
    constexpr std::size_t longest_line = 2046; // Eigen stops at a longer one
    std::ifstream in(path);
    std::string line;
    if (!std::getline(in, line)) throw std::runtime_error("cannot read '" + path + "'");
    const bool symmetric = read_banner(line);
    long rows = 0, cols = 0, announced = 0, found = 0, i = 0, j = 0;
    double value = 0;
    for (long number = 2; std::getline(in, line); ++number) {
        const auto refuse = [&](const std::string& cause) {
            throw std::runtime_error("line " + std::to_string(number) + ", '" + line.substr(0, 60) + "', " + cause);
        };
        if (line.size() > longest_line) refuse("is too long");
        if (line.starts_with('%') || parse(line)) continue;
        if (rows == 0) {
            if (!parse(line, rows, cols, announced) || std::min(rows, cols) < 1 ||
                std::max({rows, cols, announced}) > INT_MAX / 2)
                refuse("is not the numbers of rows, columns and entries");
            if (symmetric && rows != cols) refuse("is not the size of a symmetric matrix");
            continue;
        }
        if (!parse(line, i, j, value)) refuse("is not a row, a column and a number such as -1.5e3");
        if (i < 1 || i > rows || j < 1 || j > cols) refuse("is outside the matrix, whose indices start at 1");
        if (symmetric && j > i) refuse("is above the diagonal, where a symmetric file has nothing");
        ++found;
    }
    if (rows == 0 || found != announced)
        throw std::runtime_error("the file has " + std::to_string(found) + " entries, and announces " +
                                 std::to_string(announced));
    return symmetric;
}

fusel::context context_of(const std::string& parts) {
    std::size_t count = 0;
    if (!parse(parts, count) || count < 1 || count > 64) throw std::runtime_error("PARTS must be from 1 to 64");
    const fusel::context all;
    std::vector<cl::Device> devices(count);
    for (std::size_t d = 0; d < count; ++d) devices[d] = all.device(d % all.size());
    return fusel::context(devices, fusel::equal_weights);
}

} // namespace

int main(int argc, char** argv) try {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    if (arguments.empty() || arguments.size() > 3)
        throw std::runtime_error("usage: matrix_market FILE [cg | bicgstab | gmres] [PARTS]");
    const bool symmetric = check_file(arguments[0]);
    const std::string method = arguments.size() > 1 ? arguments[1] : symmetric ? "cg" : "gmres";
    if (method != "cg" && method != "bicgstab" && method != "gmres")
        throw std::runtime_error("there is no solver '" + method + "'");
    host_matrix host;
    if (!Eigen::loadMarket(host, arguments[0])) throw std::runtime_error("cannot read '" + arguments[0] + "'");
    if (symmetric) host = host_matrix(host.selfadjointView<Eigen::Lower>());

    const fusel::context ctx = arguments.size() > 2 ? context_of(arguments[2]) : fusel::context();
    const fusel::sparse_matrix<double> a(ctx, host);
    const Eigen::VectorXd ramp = Eigen::VectorXd::LinSpaced(host.cols(), 1, 2), product = host * ramp;
    const double difference =
        fusel::norm_inf(a * fusel::vector<double>(ctx, ramp) - fusel::vector<double>(ctx, product));
    std::cout << a.rows() << " x " << a.cols() << ", " << a.nonzeros() << " entries, in " << ctx.size() << " part(s)\n"
              << "a product, whose largest element is " << product.lpNorm<Eigen::Infinity>()
              << ", differs from Eigen's by " << difference << '\n';
    if (a.rows() != a.cols()) throw std::runtime_error("only a square matrix can be solved for");

    const fusel::vector<double> b = a * fusel::vector<double>(ctx, a.cols(), 1);
    fusel::vector<double> x;
    const fusel::jacobi diagonal(a);
    const fusel::solver_options options{
        .max_iterations = 5000, .restart = 50, .check_interval = 50, .progress = [](std::size_t k, double estimate) {
            std::cout << "iteration " << k << ": " << estimate << '\n' << std::flush;
        }};
    const fusel::solver_result result = method == "cg"      ? fusel::cg(a, b, x, options, diagonal)
                                        : method == "gmres" ? fusel::gmres(a, b, x, options, diagonal)
                                                            : fusel::bicgstab(a, b, x, options, diagonal);
    std::cout << method << (result.converged ? " converged" : " did not converge") << " in " << result.iterations
              << " iterations, true relative residual " << result.residual << '\n';
    return result.converged ? 0 : 2;
} catch (const std::exception& e) {
    std::cerr << e.what() << '\n';
    return 1;
}
