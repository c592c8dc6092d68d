#pragma once

// Random programs of many statements on a few vectors, with the host's model of them. The values are integers, so that
// no rounding can hide a mistake.

#include "fixture.hpp"

#include <functional>

namespace support {

class random_window {
public:
    random_window(const fusel::context& ctx, unsigned seed) : ctx_(ctx), bits_(seed), total_(ctx) {
        size_ = number(0, 3) == 0 ? largest_or(40000) : number(20, 90);
        for (std::size_t k = 0; k < count; ++k) {
            model_[k] = tabulate(size_, [&](int) { return static_cast<unsigned>(number(0, 99)); });
            data_[k] = fusel::vector<unsigned>(ctx, model_[k]);
        }
    }

    /// Makes `length` random steps. The window is made to run before step number `cut`.
    void run(int length, int cut) {
        for (int k = 0; k < length; ++k) {
            if (k == cut) ctx_.finish();
            step();
        }
    }

    void check() const {
        INFO(description_);
        for (std::size_t k = 0; k < count; ++k) check_elements(data_[k], model_[k]);
        CHECK(total_.get() == model_total_);
        CHECK(host_reads_ == expected_host_reads_);
    }

private:
    static constexpr std::size_t count = 4;
    using numbers = std::vector<unsigned>;

    fusel::context ctx_;
    std::mt19937 bits_;
    int size_ = 0;
    std::array<fusel::vector<unsigned>, count> data_;
    std::array<numbers, count> model_;
    fusel::scalar<unsigned> total_;
    unsigned model_total_ = 0;
    numbers host_reads_, expected_host_reads_;
    std::string description_;

    // The operands of the present step, which may be the same.
    std::size_t a_ = 0, b_ = 0, c_ = 0;
    unsigned factor_ = 0;

    int number(int low, int high) { return low + static_cast<int>(bits_() % static_cast<unsigned>(high - low + 1)); }

    /// Sets the model of vector `k`, from position `first` up to `end`, from the models as they are now.
    void expect(std::size_t k, int first, int end, const std::function<unsigned(int)>& element) {
        numbers next = model_[k];
        for (int i = first; i < end; ++i) next[i] = element(i);
        model_[k] = next;
    }
    void expect(std::size_t k, const std::function<unsigned(int)>& element) { expect(k, 0, size_, element); }

    void step() {
        for (std::size_t* operand : {&a_, &b_, &c_}) *operand = number(0, count - 1);
        factor_ = number(1, 9);
        const int kind = number(0, 28);
        description_ += fusel::detail::concat({" ", kind, "(", a_, b_, c_, ")"});
        if (kind < 8)
            assign_whole(kind);
        else if (kind < 14)
            assign_view(kind - 8);
        else if (kind < 20)
            use_single_values(kind - 14);
        else if (kind < 26)
            handle_containers(kind - 20);
        else
            copy_costly_value();
    }

    /// Forwarding leaves such a copy to coalescing.
    void copy_costly_value() {
        const numbers old_b = model_[b_];
        data_[a_] = fusel::lazy::cumulative_sum(data_[b_]);
        data_[c_] = data_[a_];
        std::inclusive_scan(old_b.begin(), old_b.end(), model_[a_].begin());
        model_[c_] = model_[a_];
    }

    void assign_whole(int kind) {
        auto &a = data_[a_], &b = data_[b_], &c = data_[c_];
        const numbers old_b = model_[b_], old_c = model_[c_];
        const int n = size_;
        switch (kind) {
        case 0:
        case 1:
            a = b * factor_ + c;
            expect(a_, [&](int i) { return old_b[i] * factor_ + old_c[i]; });
            break;
        case 2:
            a += b;
            expect(a_, [&](int i) { return model_[a_][i] + old_b[i]; });
            break;
        case 3:
            a = shift(b, 1, fusel::boundary::periodic) + c;
            expect(a_, [&](int i) { return old_b[(i + 1) % n] + old_c[i]; });
            break;
        case 4: {
            const fusel::vector<unsigned> dying = b + c;
            a = reverse(dying) + dying;
            expect(a_, [&](int i) { return old_b[i] + old_c[i] + old_b[n - 1 - i] + old_c[n - 1 - i]; });
            break;
        }
        case 5: {
            const fusel::vector<unsigned char> narrow = b * factor_;
            a = narrow + c;
            expect(a_, [&](int i) { return old_b[i] * factor_ % 256 + old_c[i]; });
            break;
        }
        case 6:
            if (a_ == b_) break;
            fusel::tie(a, b) = std::tuple(b + c, a + 0);
            model_[b_] = model_[a_];
            expect(a_, [&](int i) { return old_b[i] + old_c[i]; });
            break;
        default: fusel::inclusive_scan(b, a); std::inclusive_scan(old_b.begin(), old_b.end(), model_[a_].begin());
        }
    }

    void assign_view(int kind) {
        auto &a = data_[a_], &b = data_[b_], &c = data_[c_];
        const numbers old_b = model_[b_], old_c = model_[c_];
        const int n = size_, half = n / 2;
        switch (kind) {
        case 0:
        case 1:
        case 2:
            slice(a, 1, n - 1) = slice(b, 0, n - 2) + slice(b, 2, n);
            expect(a_, 1, n - 1, [&](int i) { return old_b[i - 1] + old_b[i + 1]; });
            break;
        case 3:
            slice(a, 1, n - 1) = slice(b, 1, n - 1) * factor_;
            expect(a_, 1, n - 1, [&](int i) { return old_b[i] * factor_; });
            break;
        case 4:
            if (a_ == b_) break;
            fusel::tie(slice(a, 0, half), b) = std::tuple(slice(b, half, 2 * half), c + 1);
            expect(a_, 0, half, [&](int i) { return old_b[half + i]; });
            expect(b_, [&](int i) { return old_c[i] + 1; });
            break;
        default:
            scatter_add(a, b % n, c);
            for (int i = 0; i < n; ++i) model_[a_][old_b[i] % n] += old_c[i];
        }
    }

    void use_single_values(int kind) {
        auto &a = data_[a_], &b = data_[b_];
        const numbers old_b = model_[b_];
        const unsigned sum = std::accumulate(old_b.begin(), old_b.end(), 0U);
        const int place = number(0, size_ - 1);
        switch (kind) {
        case 0:
            total_ = fusel::lazy::sum<unsigned>(b) + total_;
            model_total_ += sum;
            break;
        case 1:
            a = b + total_;
            expect(a_, [&](int i) { return old_b[i] + model_total_; });
            break;
        case 2: {
            const auto kept = data_[c_] + b[place];
            b[place] = factor_;
            model_[b_][place] = factor_;
            a = kept;
            expect(a_, [&](int i) { return model_[c_][i] + old_b[place]; });
            break;
        }
        case 3:
            a[place] += b[0];
            model_[a_][place] += old_b[0];
            break;
        case 4:
            host_reads_.push_back(fusel::sum<unsigned>(b));
            expected_host_reads_.push_back(sum);
            break;
        default: host_reads_.push_back(b[place]); expected_host_reads_.push_back(old_b[place]);
        }
    }

    void handle_containers(int kind) {
        auto &a = data_[a_], &b = data_[b_];
        switch (kind) {
        case 0:
        case 1:
            swap(a, b);
            std::swap(model_[a_], model_[b_]);
            break;
        case 2:
            a = fusel::vector<unsigned>(b); // a copy, and a move that ends the life of the old data
            model_[a_] = numbers(model_[b_]);
            break;
        case 3:
            a.fill(factor_);
            model_[a_].assign(size_, factor_);
            break;
        case 4:
            a.resize(size_ / 2);
            a.resize(size_, factor_);
            std::fill(model_[a_].begin() + size_ / 2, model_[a_].end(), factor_);
            break;
        default: fusel::fuse(ctx_, [&] { step(); });
        }
    }
};

} // namespace support
