#pragma once

// The statements that tools/kernel-diff compares. They use only the public interface, so that one corpus serves every
// commit. No kernel runs, so an array's values do not matter, and it may be as large as a real one.

#include <fusel/fusel.hpp>

#include <array>
#include <cstddef>
#include <functional>
#include <regex>
#include <string>

class corpus {
public:
    corpus(cl::Device device, std::size_t parts, std::regex wanted);

    /// If the name is wanted, prints it and runs the statements in a new context, which prints their plans and kernels.
    void add(const std::string& name, const std::function<void()>& statements) const;

private:
    cl::Device device_;
    std::size_t parts_;
    std::regex wanted_;
};

void add_formulas(const corpus& cases);
void add_reductions(const corpus& cases);
void add_algorithms(const corpus& cases);
void add_products(const corpus& cases);
void add_programs(const corpus& cases);

/// Large enough to fill a GPU, and no multiple of a vector's width.
inline constexpr std::size_t long_vector = (std::size_t{1} << 22U) + 5;

struct extents {
    std::size_t rows, cols;

    [[nodiscard]] std::string name() const { return std::to_string(rows) + " x " + std::to_string(cols); }
};

/// The planner has another strategy for each: rows that are tiny, short, unaligned, long and very long.
inline constexpr std::array<extents, 7> matrix_shapes{
    {{7, 5}, {1000000, 3}, {100000, 32}, {30001, 101}, {2048, 2048}, {1000, 5000}, {4, 2000000}}};
