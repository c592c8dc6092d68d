#include "support/fixture.hpp"
#include "support/scratch_file.hpp"

#include <fusel/io/replacing_file.hpp>

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

namespace {

void replace_with(const std::filesystem::path& path, std::string_view bytes) {
    fusel::detail::replacing_file file(path);
    file.write(bytes);
    file.commit();
}

std::ptrdiff_t files_in(const std::filesystem::path& folder) {
    return std::distance(std::filesystem::directory_iterator(folder), {});
}

} // namespace

TEST_CASE("saving onto a read-only file is refused, also through a link", "[quick]") {
    const fusel::vector<float> x(each_context(), {1, 2});
    const scratch_file file("kept");
    file.set("precious");
    std::filesystem::permissions(file.path, static_cast<std::filesystem::perms>(0444));
    std::filesystem::create_symlink("kept", file.folder / "link");
    check_error<fusel::invalid_argument>([&] { fusel::save_npy(file.path, x); }, {"kept", "read-only"});
    check_error<fusel::invalid_argument>([&] { fusel::save_matrix_market(file.folder / "link", x); }, {"read-only"});
    CHECK(file.bytes() == "precious");
    CHECK(files_in(file.folder) == 2);
}

TEST_CASE("a draft has its target's mode before it has any data") {
    const scratch_file file("a");
    const auto mode = static_cast<std::filesystem::perms>(GENERATE(0600, 0640, 0666));
    file.set("old");
    std::filesystem::permissions(file.path, mode);
    fusel::detail::replacing_file draft(file.path);
    CHECK(files_in(file.folder) == 2);
    for (const auto& entry : std::filesystem::directory_iterator(file.folder))
        CHECK(entry.status().permissions() == mode);
    draft.write("new");
    CHECK(file.bytes() == "old");
    draft.commit();
    CHECK(file.bytes() == "new");
    CHECK(std::filesystem::status(file.path).permissions() == mode);
    CHECK(files_in(file.folder) == 1);
}

TEST_CASE("a new file has the mode of any other, and a replaced one keeps its owner") {
    const scratch_file file("a");
    file.set("old");
    replace_with(file.folder / "b", "new");
    CHECK(std::filesystem::status(file.folder / "b").permissions() == std::filesystem::status(file.path).permissions());

    const uid_t owner = geteuid() == 0 ? 65534 : geteuid(); // only root can give a file away
    REQUIRE(chown(file.path.c_str(), owner, getegid()) == 0);
    replace_with(file.path, "new");
    struct stat after{};
    REQUIRE(stat(file.path.c_str(), &after) == 0);
    CHECK(after.st_uid == owner);
}

TEST_CASE("saving follows a chain of links, also to a file that does not exist yet") {
    const scratch_file file("a");
    const std::filesystem::path first = file.folder / "first", second = file.folder / "inner" / "second";
    std::filesystem::create_directory(file.folder / "inner");
    std::filesystem::create_symlink(second, first);
    std::filesystem::create_symlink("../a", second);
    for (const std::string bytes : {"made", "replaced"}) {
        replace_with(first, bytes);
        CHECK(file.bytes() == bytes);
        CHECK((is_symlink(first) && is_symlink(second)));
    }
    std::filesystem::create_symlink("loop", file.folder / "loop");
    check_error<fusel::invalid_argument>([&] { replace_with(file.folder / "loop", ""); }, {"loop", "symbolic links"});
    CHECK(is_symlink(file.folder / "loop"));
}

TEST_CASE("a name outside ASCII reaches the disk and the messages whole") {
    const fusel::context ctx = each_context();
    const scratch_file file("a");
    const std::filesystem::path path = file.folder / u8"\u00e9\u6570";
    fusel::vector<float> x(ctx, {1, 2});
    check_error<fusel::invalid_argument>([&] { fusel::load_npy(path, x); }, {"\xc3\xa9\xe6\x95\xb0"});
    fusel::save_npy(path, 2 * x);
    fusel::load_npy(path.u8string(), x);
    check_elements(x, std::vector<float>{2, 4});
}
