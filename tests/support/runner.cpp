// Runs Catch2. On a device without `double`, a case that ends up needing what the device lacks counts as skipped.
#include "runner.hpp"

#if __has_include(<catch2/catch_session.hpp>)
#include <catch2/catch_session.hpp>
#include <catch2/catch_test_case_info.hpp>
#include <catch2/reporters/catch_reporter_event_listener.hpp>
#include <catch2/reporters/catch_reporter_registrars.hpp>
using listener_base = Catch::EventListenerBase;
#else
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
using listener_base = Catch::TestEventListenerBase;
#endif

#include <algorithm>
#include <array>
#include <iostream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace {

/// The name of each case that has failed, and what its first failure said.
std::vector<std::pair<std::string, std::string>> failed_cases;

class failure_recorder : public listener_base {
public:
    using listener_base::listener_base;

    /// Catch2 2 has `bool` here, and Catch2 3 has `void`.
    using answer = decltype(std::declval<listener_base>().assertionEnded(std::declval<Catch::AssertionStats>()));

    void testCaseStarting(const Catch::TestCaseInfo& started) override {
        name_ = started.name;
        first_failure_.clear();
    }

    answer assertionEnded(const Catch::AssertionStats& ended) override {
        if (!ended.assertionResult.isOk() && first_failure_.empty()) {
            first_failure_ = "failure:";
            for (const auto& info : ended.infoMessages) first_failure_ += " " + info.message;
        }
        return static_cast<answer>(true);
    }

    void testCaseEnded(const Catch::TestCaseStats& ended) override {
        if (ended.totals.assertions.failed > 0) failed_cases.emplace_back(name_, first_failure_);
    }

private:
    std::string name_, first_failure_;
};

/// Whether a failure has one of the messages by which fusel, the driver's compiler or `needs_device_with` refuses
/// work that the device cannot do.
bool is_refusal(const std::string& failure) {
    constexpr std::array<std::string_view, 6> refusals{"has no double precision",      "requires cl_khr_fp64 support",
                                                       "the case needs a device with", "64-bit atomic",
                                                       "the driver ended a loop",      "the driver limits loops"};
    return std::ranges::any_of(refusals,
                               [&](std::string_view text) { return failure.find(text) != std::string::npos; });
}

} // namespace

CATCH_REGISTER_LISTENER(failure_recorder)

int run_tests(int argc, char** argv) {
    const int status = Catch::Session().run(argc, argv);
    if (failed_cases.empty() || support::default_devices_have_double()) return status;

    bool are_all_skipped = true;
    for (const auto& [name, failure] : failed_cases) {
        std::cout << (is_refusal(failure) ? "Skipped, as beyond this device: " : "Failed: ") << name << '\n';
        are_all_skipped = are_all_skipped && is_refusal(failure);
    }
    return are_all_skipped ? 0 : status;
}
