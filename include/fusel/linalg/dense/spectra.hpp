#pragma once

// QR, eigenvalues and singular values, below their templates. Each of these runs the statement that it is given, of
// which `matrices` is a node in the user's shape.
//
// All of them square elements. So they first divide a matrix by a power of two near its size, which changes no digit.

#include <fusel/linalg/dense/stacks.hpp>

#include <cstdint>
#include <optional>
#include <string_view>

namespace fusel::detail {

struct qr_factors {
    shape given;
    device_stack q, r;

    qr_factors(statement& s, node_id matrices);

    /// The solutions of least squares, for right sides in the user's shape. It runs the statement, and waits. Throws
    /// `size_mismatch` or `singular_matrix`.
    [[nodiscard]] device_stack solve(statement& s, node_id b) const;
};

/// The fastest method for a large matrix makes errors of epsilon times the largest eigenvalue. Jacobi's is slower
/// there, but also finds the tiny eigenvalues of a badly scaled matrix.
enum class eigen_method : std::uint8_t { fastest, jacobi };

/// `given` is the user's shape of the matrices. `values` has one row for each matrix.
struct eigenpairs {
    shape given;
    device_stack values, vectors;

    /// Waits. Throws `size_mismatch`, or `invalid_argument` if an element is not finite.
    eigenpairs(statement& s, node_id matrices, bool needs_vectors, std::string_view operation,
               eigen_method method = eigen_method::fastest);
};

/// The thin SVD. `given` is the user's shape of the matrices. `values` has one row for each matrix.
struct singular_triplets {
    shape given;
    device_stack u, values, vh;

    /// Waits. Throws `invalid_argument` if an element is not finite.
    singular_triplets(statement& s, node_id matrices, bool needs_vectors, std::string_view operation);

    // A singular value counts as zero unless it is above `cutoff` times the largest. By default, that is epsilon times
    // the larger extent. These throw `invalid_argument` for one that is negative.

    /// Whether the cutoff drops a value that the default would keep. Waits.
    [[nodiscard]] bool is_truncated_by(double cutoff) const;

    [[nodiscard]] node_id rank(statement& s, std::optional<double> cutoff) const;
    [[nodiscard]] node_id pseudoinverse(statement& s, std::optional<double> cutoff) const;
    [[nodiscard]] node_id solve(statement& s, node_id b, std::optional<double> cutoff) const;

private:
    [[nodiscard]] node_id is_significant(statement& s, std::optional<double> cutoff) const;

    /// Divides each row of a stack by its singular value, or makes it zero.
    [[nodiscard]] node_id divided_by_values(statement& s, node_id stack, std::optional<double> cutoff) const;
};

/// What `lstsq` and `pinv` share. Their derivative is that of the pseudoinverse, and does not pass through the singular
/// vectors, which have none where two singular values are equal. But if the cutoff drops a value that is more than
/// rounding, the result is another matrix's pseudoinverse, and only the singular vectors say how that one changes.
class least_squares {
public:
    /// Waits, and throws, as `singular_triplets` does.
    least_squares(statement& s, node_id matrices, std::optional<double> cutoff, std::string_view operation);

    /// The user's shape of the matrices.
    [[nodiscard]] const shape& given() const { return svd_.given; }

    [[nodiscard]] node_id pseudoinverse(statement& s) const;
    [[nodiscard]] node_id solve(statement& s, node_id b) const;

private:
    std::optional<double> cutoff_;
    device_stack a_; // only if the derivative is that of its pseudoinverse
    singular_triplets svd_;
};

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/linalg/dense/spectra.ipp>
#endif
