#pragma once

#include <fusel/linalg/solvers/small_eigenproblem.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace fusel::detail {

FUSEL_DETAIL_API small_eigenproblem::small_eigenproblem(std::vector<number> rows, std::size_t n)
    : values(n), n_(n), a_(std::move(rows)), v_(n * n), order_(n) {
    for (std::size_t i = 0; i < n; ++i) {
        v_[i * n + i] = 1;
        order_[i] = i;
        for (std::size_t j = 0; j <= i; ++j) at(j, i) = std::conj(at(i, j) = (at(i, j) + std::conj(at(j, i))) / 2.0);
    }
    for (int sweep = 0, turned = 1; sweep < 50 && std::exchange(turned, 0) != 0; ++sweep)
        for (std::size_t q = 1; q < n; ++q)
            for (std::size_t p = 0; p < q; ++p) turned += rotate(p, q) ? 1 : 0;
    std::sort(order_.begin(), order_.end(),
              [&](std::size_t i, std::size_t j) { return at(i, i).real() < at(j, j).real(); });
    for (std::size_t k = 0; k < n; ++k) values[k] = at(order_[k], order_[k]).real();
}

FUSEL_DETAIL_API bool small_eigenproblem::rotate(std::size_t p, std::size_t q) {
    const double size = std::abs(at(p, q)), first = at(p, p).real(), second = at(q, q).real();
    if (size <= 0x1p-60 * (std::abs(first) + std::abs(second))) return false;
    const double ratio = (second - first) / (2 * size),
                 tangent = std::copysign(1.0, ratio) / (std::abs(ratio) + std::hypot(1.0, ratio));
    const double cosine = 1 / std::hypot(1.0, tangent);
    const number sine = tangent * cosine * at(p, q) / size;
    const auto turn = [&](number& x, number& y, number s) {
        x = cosine * x - std::conj(s) * std::exchange(y, s * x + cosine * y);
    };
    for (std::size_t i = 0; i < n_; ++i) {
        turn(at(i, p), at(i, q), sine);
        turn(v_[i * n_ + p], v_[i * n_ + q], sine);
    }
    for (std::size_t j = 0; j < n_; ++j) turn(at(p, j), at(q, j), std::conj(sine));
    at(p, q) = at(q, p) = 0;
    return true;
}

} // namespace fusel::detail
