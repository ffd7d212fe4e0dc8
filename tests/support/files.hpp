#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace mlptrain::test {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

/// Runs each test in an empty working folder of its own.
class InScratchFolder : public testing::Test {
 protected:
  InScratchFolder();
  ~InScratchFolder() override;

 private:
  fs::path before_ = fs::current_path();
  fs::path folder_;
};

fs::path source_path(const std::string& relative);

void write_file(const fs::path& path, const std::string& bytes);
void write_gzip(const fs::path& path, const std::string& bytes);
std::string read_file(const fs::path& path);
std::vector<std::string> lines_of(const std::string& text);
std::vector<std::string> names_in(const fs::path& folder);

struct Array {
  std::string path;
  std::vector<std::size_t> dimensions;
  std::vector<double> values;
};

/// Both use the HDF5 library directly, as another tool would.
void write_arrays(const fs::path& path, const std::vector<Array>& arrays);
std::vector<double> read_array(const fs::path& path, const std::string& dataset);

/// The message of the `InputError` that `work` throws, or "no error".
std::string input_error(const std::function<void()>& work);

}  // namespace mlptrain::test
