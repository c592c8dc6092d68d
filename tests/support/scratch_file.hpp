#pragma once

#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>
#include <string>

namespace support {

/// A number for a folder that all ranks share.
inline unsigned& shared_folder() {
    static unsigned number = std::random_device()();
    return number;
}

/// A file in a folder of its own, which goes with it.
struct scratch_file {
    std::filesystem::path folder, path;

    explicit scratch_file(const char* name, unsigned number = std::random_device()())
        : folder(std::filesystem::temp_directory_path() / ("fusel-test-" + std::to_string(number))),
          path(folder / name) {
        std::filesystem::create_directory(folder);
    }
    scratch_file(const scratch_file&) = delete;
    scratch_file& operator=(const scratch_file&) = delete;
    ~scratch_file() {
        std::error_code ignored;
        std::filesystem::remove_all(folder, ignored);
    }

    [[nodiscard]] std::string bytes() const {
        return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
    }

    void set(const std::string& all) const { std::ofstream(path, std::ios::binary) << all; }
};

} // namespace support
