#include "support/fixture.hpp"

#include <fusel/runtime/context_state.hpp>

#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <fstream>

namespace {
namespace fs = std::filesystem;
using fusel::detail::disk_cache;

struct scratch_folder {
    fs::path path = fs::temp_directory_path() / ("fusel-test-" + std::to_string(std::random_device{}()));

    ~scratch_folder() {
        std::error_code ignored;
        fs::remove_all(path, ignored);
    }

    [[nodiscard]] std::vector<fs::path> files() const {
        return {fs::directory_iterator(path / "v1"), fs::directory_iterator()};
    }
};
} // namespace

TEST_CASE("the disk cache gives back what it was given, by key, to its user alone", "[quick]") {
    const scratch_folder folder;
    const disk_cache cache(folder.path);
    const std::string bytes("a\0\n\r\xff", 5);
    cache.store("key", bytes);
    CHECK(cache.load("key") == bytes);
    CHECK(cache.load("other").empty());
    REQUIRE(folder.files().size() == 1);
    for (const fs::path& entry : {folder.path / "v1", folder.files()[0]})
        CHECK((fs::status(entry).permissions() & (fs::perms::group_all | fs::perms::others_all)) == fs::perms::none);
}

TEST_CASE("an entry that is cut short, altered or another key's is absent, and is then repaired") {
    const scratch_folder folder;
    const disk_cache cache(folder.path);
    cache.store("driver 1", std::string(100, 'x'));
    const fs::path file = folder.files()[0];
    const std::string damage = GENERATE("cut", "emptied", "altered", "replaced");
    if (damage == "cut") fs::resize_file(file, fs::file_size(file) - 1);
    if (damage == "emptied") fs::resize_file(file, 0);
    if (damage == "altered") std::fstream(file, std::ios::in | std::ios::out | std::ios::binary).seekp(60).put('y');
    if (damage == "replaced") {
        fs::remove(file);
        cache.store("driver 2", "z");
        fs::rename(folder.files()[0], file);
    }
    CHECK(cache.load("driver 1").empty());
    cache.store("driver 1", "mended");
    CHECK(cache.load("driver 1") == "mended");
}

TEST_CASE("the disk cache drops what was used longest ago") {
    const scratch_folder folder;
    const disk_cache cache(folder.path, 3500);
    const std::string value(1000, 'x');
    for (const char* key : {"a", "b", "c"}) cache.store(key, value);
    for (const fs::path& file : folder.files())
        fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
    CHECK(cache.load("a") == value);
    cache.store("d", value);
    cache.store("e", value);
    CHECK(folder.files().size() == 3);
    CHECK(cache.load("a") == value);
    CHECK(cache.load("b").empty());
}

TEST_CASE("a cache that is off or cannot be written holds nothing and throws nothing") {
    const scratch_folder folder;
    fs::create_directories(folder.path);
    std::ofstream(folder.path / "file") << "not a folder";
    for (const disk_cache& cache : {disk_cache(""), disk_cache(folder.path / "file")}) {
        cache.store("key", "value");
        CHECK(cache.load("key").empty());
    }
}

TEST_CASE("a full disk leaves the old entry, and no part of the new one") {
    const scratch_folder folder;
    const disk_cache cache(folder.path);
    cache.store("key", "old");
    rlimit usual{};
    REQUIRE(getrlimit(RLIMIT_FSIZE, &usual) == 0);
    const rlimit full{100, usual.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &full);
    cache.store("key", std::string(1000, 'n'));
    setrlimit(RLIMIT_FSIZE, &usual);
    std::signal(SIGXFSZ, handler);
    CHECK(cache.load("key") == "old");
    CHECK(std::distance(fs::directory_iterator(folder.path / "v1"), {}) == 1);
}

TEST_CASE("a binary that the driver refuses is built again from source") {
    const fusel::context ctx = new_context(1);
    const std::string source =
        "kernel void one(global int* x) { *x = 1; } // " + std::to_string(std::random_device{}());
    const std::string key = state_of(ctx).parts[0]->kernels->programs.key_of(source);
    disk_cache().store(key, "no driver's binary");
    const fusel::vector<int> x(ctx, 1);
    fusel::kernel(ctx, source, "one")(0, 1, 1, x);
    CHECK(x[0] == 1);
    CHECK(ctx.stats().kernels_built == 1);
    CHECK(disk_cache().load(key) != "no driver's binary");
}
