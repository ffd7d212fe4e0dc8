#pragma once

#include <functional>
#include <optional>
#include "cli/input_files.hpp"
#include "formats/hdf5/sized_file.hpp"
#include "formats/matrix_reader.hpp"
#include "linalg/linalg.hpp"
#include "linalg/matrix.hpp"

namespace mlptrain::cli {

/// What `qr` and `svd` share. The root reads a matrix and scatters its rows, and then gathers and
/// writes the factors.
class Factoring {
 public:
  /// What every rank knows about the matrix.
  struct MatrixInfo {
    std::vector<size_t> shape;
    bool is_float32 = false;
    bool is_sparse = false;

    [[nodiscard]] const char* precision() const { return is_float32 ? "float32" : "float64"; }
    /// "100 x 3,000 x 60, float64".
    [[nodiscard]] std::string describe() const;
    void serialize(auto& archive) { archive(shape, is_float32, is_sparse); }
  };

  /// Declares the arguments that both commands have.
  Factoring(const char* command, Arguments& arguments);

  /// Once they are parsed: opens the files, and sets `workers` and `info`.
  void open(const Communicator& world);
  /// Commits the file, and prints the report: JSON if `json` is set, and else a message.
  void finish(const std::string& report);

  /// Refuses a job for which a rank must hold more numbers than fit.
  void require_room(double numbers) const;

  /// This rank's share of the first axis, as a matrix of `columns` columns.
  template <class T>
  linalg::Matrix<T> scatter_rows(size_t columns);

  /// The wall time that the slowest rank takes.
  double timed(const std::function<void()>& work) const;

  void lay_out(const std::vector<hdf5::ArrayLayout>& arrays);
  /// Writes every rank's part of an array, in their order.
  void gather_rows(size_t array, std::span<const std::byte> part);
  /// Writes the root's copy of an array.
  void write(size_t array, std::span<const std::byte> values);

  /// "2 ranks x 4 threads".
  [[nodiscard]] std::string describe_workers() const;

  DataFile data;
  std::string output;
  bool json = false;
  linalg::Workers workers;
  MatrixInfo info;
  std::optional<MatrixReader> reader;  // On the root, as are the other files.

 private:
  const char* command_;
  std::string array_;
  std::unique_ptr<Source> source_;
  std::optional<hdf5::PreallocatedFile> file_;
};

}  // namespace mlptrain::cli
