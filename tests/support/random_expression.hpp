#pragma once

// Expressions that are put together at run time, each with the host's model of it. All values are small multiples of a
// power of two, so that every operation here is exact in every type.

#include "fixture.hpp"

#include <functional>
#include <variant>

namespace support {

struct flagged_number {
    bool flag;
    double number;
};
FUSEL_STRUCT(flagged_number, flag, number);

/// Hides an expression's type.
template <class T> struct hidden_leaf {
    using value_type = T;
    static constexpr fusel::detail::properties traits{.rank = 1};
    static constexpr bool writable = true;

    std::function<fusel::detail::node_id(fusel::detail::statement&)> lower;
};

/// An expression and its values. For a target, `places` has the index of each in the vector.
template <class T> struct modelled {
    using value_type = T;

    hidden_leaf<T> leaf;
    std::vector<T> values;
    std::vector<int> places;

    template <class E>
    modelled(E&& expression, std::vector<T> model, std::vector<int> indices = {})
        : values(std::move(model)), places(std::move(indices)) {
        namespace detail = fusel::detail;
        static_assert(std::same_as<fusel::value_t<E>, T>);
        const auto e = detail::as_tree(std::forward<E>(expression));
        leaf.lower = [e](detail::statement& s) { return detail::lower(e, s); };
    }

    [[nodiscard]] auto view() const { return fusel::detail::make_terminal(leaf); }
    [[nodiscard]] int size() const { return static_cast<int>(values.size()); }
};

using any_modelled = std::variant<modelled<bool>, modelled<signed char>, modelled<unsigned>, modelled<int>,
                                  modelled<std::int64_t>, modelled<float>, modelled<double>>;

/// One seed picks the kinds of operation, and so the kernels; another picks sizes, offsets and values.
class expression_maker {
public:
    std::string description;

    expression_maker(const fusel::context& ctx, unsigned kinds, unsigned numbers)
        : ctx_(ctx), kinds_(kinds), numbers_(numbers) {}

    int number(int low, int high) { return low + static_cast<int>(numbers_() % static_cast<unsigned>(high - low + 1)); }
    unsigned kind(unsigned count) { return static_cast<unsigned>(kinds_() % count); }

    void note(const std::string& name, int a = 0, int b = 0) {
        description += " " + name + "(" + std::to_string(a) + ", " + std::to_string(b) + ")";
    }

    template <class T> std::vector<T> values(int n) {
        return tabulate(n, [&](int) {
            return static_cast<T>(number(std::is_signed_v<T> ? -20 : 0, std::same_as<T, bool> ? 1 : 20) *
                                  (std::integral<T> ? 1 : 0.5));
        });
    }

    /// Calls `visit(T{})` for a random element type.
    template <class Visit> void with_type(Visit visit) {
        [&]<class... T>(std::type_identity<std::variant<modelled<T>...>>, unsigned left) {
            ((left-- == 0 ? visit(T{}) : void()), ...);
        }(std::type_identity<any_modelled>{}, kind(std::variant_size_v<any_modelled>));
    }

    template <class T> modelled<T> views_of(modelled<T> m, unsigned depth, bool writable) {
        for (; depth > 0; --depth) m = view_of(m, kind(writable ? 5 : 13));
        return m;
    }

    template <class T> modelled<T> sliced(const modelled<T>& m, int count, int step) {
        const int start = number(0, m.size() - (count - 1) * step - 1);
        note("slice", start, step);
        return moved(m, slice(m.view(), start, start + (count - 1) * step + 1, step), count,
                     [&](int i) { return start + i * step; });
    }

    /// A formula of vectors of at least `n` elements, some of which are `shared`, with `n` elements.
    any_modelled formula(const any_modelled& shared, int n, unsigned depth);

    /// A floating value that is negative has no unsigned one, and a large one no `signed char`.
    template <class T> static modelled<T> converted(const any_modelled& any) {
        return std::visit(
            []<class From>(const modelled<From>& m) {
                if constexpr (std::floating_point<From> && std::same_as<T, unsigned>)
                    return mapped(fusel::cast<T>(abs(m.view())), m, m,
                                  [](From a, From) { return static_cast<T>(std::abs(a)); });
                else
                    return mapped(fusel::cast<T>(m.view()), m, m, [](From a, From) { return static_cast<T>(a); });
            },
            any);
    }

private:
    fusel::context ctx_;
    std::mt19937 kinds_, numbers_;

    template <class T, class View, class Source>
    static modelled<T> moved(const modelled<T>& m, const View& view, int n, Source source) {
        return {view, tabulate(n, [&](int i) -> T { return m.values[source(i)]; }),
                tabulate(m.places.empty() ? 0 : n, [&](int i) { return m.places[source(i)]; })};
    }

    template <class E, class A, class B, class F>
    static modelled<fusel::value_t<E>> mapped(const E& e, const modelled<A>& a, const modelled<B>& b, F f) {
        return {e, tabulate(a.size(), [&](int i) { return f(a.values[i], b.values[i]); })};
    }

    /// Its result has the host's type, and is brought back within 100 for the next operation.
    template <class A, class B, class Device, class Host>
    static any_modelled applied(const modelled<A>& a, const modelled<B>& b, const Device& device, Host host) {
        auto result = mapped(device(a.view(), b.view()), a, b, [&](A x, B y) { return host(x, y); });
        using result_type = typename decltype(result)::value_type;
        if constexpr (sizeof(result_type) == 1) {
            return result;
        } else {
            constexpr result_type low = std::is_signed_v<result_type> ? -100 : 0, high = 100;
            return mapped(clamp(result.view(), low, high), result, result,
                          [=](result_type x, result_type) { return std::clamp(x, low, high); });
        }
    }

    template <class A, class B, class F>
    static any_modelled applied(const modelled<A>& a, const modelled<B>& b, const F& both) {
        return applied(a, b, both, both);
    }

    template <class A, class B> any_modelled mixed(const modelled<A>& a, const modelled<B>& b) {
        note("mixed", sizeof(A), sizeof(B));
        return applied(a, b, [](const auto& x, const auto& y) { return x - y; });
    }

    /// Loops whose lengths differ from element to element, around a branch.
    static constexpr auto looping = [](const auto& x, const auto& y) {
        const auto turns = fusel::while_loop(
            0, [&](const auto& n) { return n < 9 && n * n < y + 0.0; }, [](const auto& n) { return n + 1; });
        return fusel::for_loop(0, turns, +x, [&](const auto& i, const auto& total) {
            return fusel::branch(i % 2 == 0, [&] { return total + y; }, [&] { return i - total; });
        });
    };

    /// Through a stored vector of triples, and a view of that.
    template <class T> any_modelled in_lanes(const modelled<T>& a, const modelled<T>& b) {
        using triple = fusel::fixed_vector<T, 3>;
        const fusel::vector<triple> stored = reverse(a.view() * triple(1, 2, 3) + b.view());
        return applied(
            a, b, [&](const auto& x, const auto&) { return fusel::component<1>(reverse(stored) + x); },
            [](T x, T y) { return 3 * x + y; });
    }

    /// Through the members of a padded struct.
    template <class T> any_modelled in_records(const modelled<T>& a, const modelled<T>& b) {
        fusel::vector<flagged_number> stored(ctx_, a.size());
        fusel::tie(fusel::member<&flagged_number::flag>(stored), fusel::member<&flagged_number::number>(stored)) =
            std::tuple(a.view() < b.view(), b.view());
        const auto chosen =
            fusel::traced([](const auto& x, const auto& record) { return where(record.flag, x, record.number); });
        return applied(
            a, b, [&](const auto& x, const auto&) { return chosen(x, stored); },
            [](T x, T y) { return static_cast<double>(x < y ? x : y); });
    }

    template <class T> any_modelled alike(const modelled<T>& a, const modelled<T>& b) {
        const unsigned which = kind(14);
        note("operation", static_cast<int>(which), sizeof(T));
        const int k = number(1, 5);
        switch (which) {
        case 0: return applied(a, b, [k](const auto& x, const auto& y) { return k * x + y; });
        case 1: return applied(a, b, [](const auto& x, const auto& y) { return +x * +y; });
        case 2: return applied(a, b, [](const auto& x, const auto& y) { return x < y || !y; });
        case 3:
            return applied(
                a, b, [](const auto& x, const auto& y) { return min(x, y); }, [](T x, T y) { return std::min(x, y); });
        case 4:
            return applied(
                a, b, [](const auto& x, const auto& y) { return where(x != y, x, y); },
                [](T x, T y) { return x != y ? x : y; });
        case 5:
            return applied(a, b, fusel::traced([](const auto& x, const auto& y) { return x - y - y; }),
                           [](T x, T y) { return x - y - y; });
        case 6:
            return applied(
                a, b, [](const auto& x, const auto& y) { return x - fusel::lazy::max(y); },
                [top = T(*std::ranges::max_element(b.values))](T x, T) { return x - top; });
        case 7:
            return applied(
                a, b, [](const auto& x, const auto&) { return x + fusel::element_index() % 7; },
                [i = std::int64_t{0}](T x, T) mutable { return x + i++ % 7; });
        case 11: return applied(a, b, fusel::traced(looping), looping);
        case 12:
            if constexpr (sizeof(T) == 4) return in_lanes(a, b);
            return applied(a, b, fusel::traced(looping), looping);
        case 13:
            if constexpr (sizeof(T) == 8) return in_records(a, b);
            return applied(a, b, fusel::traced(looping), looping);
        default: break;
        }
        if constexpr (std::integral<T>) {
            if (which == 8)
                return applied(a, b, [](const auto& x, const auto& y) { return x / (y | 1) + x % (y | 1); });
            return which == 9 ? applied(a, b, [](const auto& x, const auto& y) { return (+x & +y) ^ ~+y; })
                              : applied(a, b, [k](const auto& x, const auto& y) { return ((x & 63) << (y & 3)) >> k; });
        } else {
            using std::floor, std::fmod, std::abs, std::fdim, std::trunc;
            if (which == 8) return applied(a, b, [](const auto& x, const auto& y) { return floor(x) + trunc(y); });
            return which == 9 ? applied(a, b, [](const auto& x, const auto& y) { return fdim(x, y); })
                              : applied(a, b, [](const auto& x, const auto& y) { return fmod(x, abs(y) + 1); });
        }
    }

    /// Repeats or cuts it to `n` elements.
    template <class T> modelled<T> fitted(const modelled<T>& m, int n) {
        if (m.size() >= n) return sliced(m, n, 1);
        note("repeat");
        return moved(m, permute(m.view(), fusel::iota(ctx_, n), fusel::boundary::periodic), n,
                     [&](int i) { return i % m.size(); });
    }

    template <class T> modelled<T> view_of(const modelled<T>& m, unsigned which) {
        const int n = m.size();
        switch (which) {
        case 0: return sliced(m, number((n + 1) / 2, n), 1);
        case 1: return sliced(m, (n + 2) / 3, number(2, 3));
        case 2: note("reverse"); return moved(m, reverse(m.view()), n, [&](int i) { return n - 1 - i; });
        case 3: {
            note("permute");
            auto order = tabulate(n, [](int i) { return i; });
            std::shuffle(order.begin(), order.end(), numbers_);
            return moved(m, permute(m.view(), fusel::vector<int>(ctx_, order)), n, [&](int i) { return order[i]; });
        }
        case 4: {
            const int rows = number(1, std::min(n, 40)), cols = n / rows;
            note("transpose", rows, cols);
            return moved(m, flatten(transpose(reshape(slice(m.view(), 0, rows * cols), rows, cols))), rows * cols,
                         [&](int i) { return i % rows * cols + i / rows; });
        }
        case 5: return folded(m);
        case 9: return scanned(m);
        case 10: return sorted(m);
        case 11: return scattered(m);
        case 12: return widened(m, 2 + kind(7));
        default: return shifted(m, which - 6);
        }
    }

    template <class T> modelled<T> folded(const modelled<T>& m) {
        const int depth = number(1, std::min(m.size(), 5)), n = m.size() / depth;
        const bool down = kind(2) == 0;
        note("max along", down ? 0 : 1, depth);
        const auto grid = reshape(slice(m.view(), 0, n * depth), down ? depth : n, down ? n : depth);
        return {max(grid, fusel::axis(down ? 0 : 1)), tabulate(n, [&](int i) {
                    T top = std::numeric_limits<T>::lowest();
                    for (int k = 0; k < depth; ++k) top = std::max<T>(top, m.values[down ? k * n + i : i * depth + k]);
                    return top;
                })};
    }

    template <class T> modelled<T> scanned(const modelled<T>& m) {
        note("running maximum");
        std::vector<T> model = m.values;
        for (int i = 1; i < m.size(); ++i) model[i] = std::max<T>(model[i - 1], model[i]);
        return {fusel::lazy::inclusive_scan(m.view(), [](const auto& a, const auto& b) { return max(a, b); }), model};
    }

    template <class T> modelled<T> sorted(const modelled<T>& m) {
        const bool by_positions = kind(2) == 0;
        note("sort", by_positions ? 1 : 0);
        auto order = tabulate(m.size(), [](int i) { return i; });
        std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return m.values[a] < m.values[b]; });
        const auto model = tabulate(m.size(), [&](int i) -> T { return m.values[order[i]]; });
        if (by_positions) return {permute(m.view(), fusel::lazy::argsort(m.view())), model};
        return {fusel::lazy::sort(m.view()), model};
    }

    /// Adds 1 to some elements, and to a few of them several times.
    template <class T> modelled<T> scattered(const modelled<T>& m) {
        if constexpr (sizeof(T) < sizeof(int)) {
            return m;
        } else {
            note("scatter_add");
            const auto places = tabulate(number(1, m.size()), [&](int) { return number(0, m.size() - 1); });
            std::vector<T> model = m.values;
            for (const int place : places) model[place] += 1;
            return {fusel::lazy::scatter_add(m.view(), fusel::vector<int>(ctx_, places), 1), model};
        }
    }

    /// Stencils within stencils, each of which takes the greatest of three neighbours.
    template <class T> modelled<T> widened(modelled<T> m, unsigned depth) {
        note("nested stencils", static_cast<int>(depth));
        const int n = m.size();
        for (; depth > 0; --depth) {
            const auto model = tabulate(n, [&](int i) {
                return std::max<T>({m.values[std::max(i - 1, 0)], m.values[i], m.values[std::min(i + 1, n - 1)]});
            });
            const auto stencil = [](fusel::detail::statement& s, fusel::detail::node_id source) {
                const auto inner = fusel::detail::make_terminal(hidden_leaf<T>{[source](auto&) { return source; }});
                const auto edge = fusel::boundary::clamp;
                return fusel::detail::lower(max(max(shift(inner, -1, edge), inner), shift(inner, 1, edge)), s);
            };
            m = {fusel::detail::compose<T, 1>(stencil, m.view()), model};
        }
        return m;
    }

    template <class T> modelled<T> shifted(const modelled<T>& m, unsigned edge) {
        const int n = m.size(), k = number(0, 1) == 0 ? number(-3, 3) : number(-n - 2, n + 2);
        note("shift", k, static_cast<int>(edge));
        const auto model = tabulate(n, [&](int i) -> T {
            if (edge == 0) return i + k >= 0 && i + k < n ? T(m.values[i + k]) : T(1);
            return m.values[edge == 1 ? std::clamp(i + k, 0, n - 1) : ((i + k) % n + n) % n];
        });
        if (edge == 0) return {shift(m.view(), k, fusel::boundary::value(1)), model};
        return {shift(m.view(), k, edge == 1 ? fusel::boundary::clamp : fusel::boundary::periodic), model};
    }
};

// Within the class, Clang would instantiate the templates that it calls before they are defined.
inline any_modelled expression_maker::formula(const any_modelled& shared, int n, unsigned depth) {
    if (depth == 0) {
        any_modelled data = shared;
        if (kind(2) == 0)
            with_type([&]<class T>(T) {
                const std::vector<T> fresh = values<T>(number(n, 2 * n));
                data = modelled<T>(fusel::vector<T>(ctx_, fresh), fresh);
            });
        return std::visit([&](const auto& m) -> any_modelled { return fitted(views_of(m, kind(3), false), n); }, data);
    }
    const any_modelled a = formula(shared, n, depth - 1), b = formula(shared, n, kind(depth));
    if (kind(3) == 0) return std::visit([&](const auto& x, const auto& y) { return mixed(x, y); }, a, b);
    return std::visit([&]<class T>(const modelled<T>& x) { return alike(x, converted<T>(b)); }, a);
}

} // namespace support
