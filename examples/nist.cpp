// The mean, standard deviation and lag-1 autocorrelation of univariate files from NIST's Statistical Reference
// Datasets, on one device and on three, beside the certified values.
#include <fusel/fusel.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <limits>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

constexpr std::array names{"mean", "standard deviation", "autocorrelation"};
constexpr std::array labels{"ybar:", " s:", "r(1):", "Number of Observations:"};

struct data_set {
    std::array<std::optional<double>, labels.size()> stated;
    std::vector<double> values;
};

double one_number(const std::string& text, int line) {
    std::istringstream in(text);
    double number = 0;
    std::string more;
    if (!(in >> number) || in >> more)
        throw std::runtime_error("line " + std::to_string(line) + ": '" + text + "' is not one number, such as -1.5");
    return number;
}

/// A line ends with LF, CR LF or CR.
std::vector<std::string> lines_of(const std::string& path) {
    std::ifstream file(path);
    if (!file) throw std::runtime_error("cannot open it");
    std::vector<std::string> lines;
    for (std::string text; std::getline(file, text);) {
        if (!text.ends_with('\r')) text += '\r';
        std::istringstream pieces(text);
        for (std::string line; std::getline(pieces, line, '\r');) lines.push_back(line);
    }
    return lines;
}

/// A header with the certified values and the count, a line of dashes, and then one value a line.
data_set read(const std::string& path) {
    data_set set;
    bool in_data = false;
    int line = 0;
    for (const std::string& text : lines_of(path)) {
        ++line;
        if (text.find_first_not_of(" \t") == std::string::npos) continue;
        if (in_data) set.values.push_back(one_number(text, line));
        for (std::size_t k = 0; k < labels.size(); ++k)
            if (const std::size_t at = text.find(labels.at(k)); at != std::string::npos)
                set.stated.at(k) = one_number(text.substr(text.find(':', at) + 1), line);
        in_data = in_data || text.find_first_not_of("- \t") == std::string::npos;
    }
    if (set.values.size() < 2)
        throw std::runtime_error("it needs a line of dashes with at least two values below, in ASCII");
    if (const auto count = set.stated.back(); count && *count != static_cast<double>(set.values.size()))
        throw std::runtime_error("it has " + std::to_string(set.values.size()) +
                                 " values, and its header states another number");
    return set;
}

std::array<double, names.size()> summarise(const fusel::vector<double>& y) {
    const double mean = fusel::mean(y);
    const auto deviation = y - mean;
    const double squares = fusel::dot(deviation, deviation);
    return {mean, fusel::stddev(y, fusel::correction(1)),
            fusel::dot(deviation[fusel::range(0, fusel::last)], deviation[fusel::from(1)]) / squares};
}

/// Reading a value rounds it to a `double`, which moves its deviation by up to an ulp of the mean. This is the error
/// that each statistic may then have, or that of 12 digits if it is more.
std::array<double, names.size()> tolerances(const std::array<double, names.size()>& found) {
    const double rounding = std::numeric_limits<double>::epsilon() * std::abs(found[0]);
    return {1e-12 * std::max(std::abs(found[0]), found[1]), std::max(1e-12 * found[1], rounding),
            std::max(1e-12, 2 * rounding / found[1])};
}

/// Whether every certified value is there, and is met as far as the data allows.
bool report(const std::string& path, const data_set& set, const fusel::context& ctx) {
    std::cout << path << " on " << ctx.size() << (ctx.size() == 1 ? " device\n" : " devices\n");
    const auto found = summarise(fusel::vector<double>(ctx, set.values));
    bool met = true;
    for (std::size_t k = 0; k < names.size(); ++k) {
        std::cout << "  " << std::left << std::setw(20) << names.at(k) << std::setprecision(15) << found.at(k);
        if (const auto certified = set.stated.at(k)) {
            const double error = std::abs(found.at(k) - *certified) / (*certified == 0 ? 1 : std::abs(*certified));
            std::cout << " (certified " << *certified << ": " << std::floor(-std::log10(std::max(error, 1e-15)))
                      << " digits)";
            met = met && std::abs(found.at(k) - *certified) <= tolerances(found).at(k);
        } else {
            std::cout << " (not checked: no line has the label '" << labels.at(k) << "')";
            met = false;
        }
        std::cout << '\n';
    }
    return met;
}

} // namespace

int main(int argc, char** argv) {
    const std::vector<std::string> paths(argv + 1, argv + argc);
    if (paths.empty()) std::cerr << "usage: nist FILE...\n";
    bool met = !paths.empty();
    for (const std::string& path : paths) {
        try {
            const data_set set = read(path);
            const fusel::context available;
            for (const std::size_t count : {1U, 3U}) {
                std::vector<cl::Device> devices(count);
                for (std::size_t d = 0; d < count; ++d) devices[d] = available.device(d % available.size());
                met = report(path, set, fusel::context(devices, fusel::equal_weights)) && met;
            }
        } catch (const std::exception& e) {
            std::cerr << path << ": " << e.what() << '\n';
            met = false;
        }
    }
    return met ? 0 : 1;
}
