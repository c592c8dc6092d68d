#pragma once

// What a program specialises for a sparse matrix of its own values.

#include <vexcl/vector.hpp>

#include <string>

namespace vex::sparse {

/// The element of the vectors that a matrix of `Value` multiplies.
template <class Value, class Enable = void> struct rhs_of {
    using type = Value;
};

/// Writes the OpenCL C of a row's sum, for entries of the type `Value` and a vector of `X`.
template <class Value, class X, class Enable = void> struct spmv_ops_impl {
    using unspecialised = spmv_ops_impl;

    static void decl_accum_var(backend::source_generator& source, const std::string& sum) {
        source.new_line() << type_name<X>() << ' ' << sum << " = 0;";
    }

    static void append(backend::source_generator& source, const std::string& sum, const std::string& term) {
        source.new_line() << sum << " += " << term << ';';
    }

    static void append_product(backend::source_generator& source, const std::string& sum, const std::string& entry,
                               const std::string& element) {
        append(source, sum, entry + " * " + element);
    }
};

} // namespace vex::sparse
