#pragma once

#include <optional>
#include "cli/command.hpp"
#include "cli/data_file.hpp"
#include "formats/hdf5/sized_file.hpp"
#include "formats/matrix_reader.hpp"
#include "linalg/linalg.hpp"
#include "linalg/matrix.hpp"

namespace mlptrain::cli {

/// What `qr` and `svd` share. The root reads a matrix and scatters its rows, and then gathers and
/// writes the factors.
class FactoringCommand : public Command {
 public:
  void declare(Arguments& arguments) override;
  ExitCode run(const Communicator& world) final;

 protected:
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

  /// On every rank. Returns what to print: JSON if `json_`, and else a message.
  virtual std::string factor(const MatrixInfo& info) = 0;

  /// Refuses a job for which a rank must hold more numbers than fit.
  void require_room(const MatrixInfo& info, double numbers) const;

  /// This rank's share of the first axis, as a matrix of `columns` columns.
  template <class T>
  linalg::Matrix<T> scatter_rows(const MatrixInfo& info, size_t columns);

  /// The wall time that the slowest rank takes.
  double timed(const std::function<void()>& work) const;

  void lay_out(const std::vector<hdf5::ArrayLayout>& arrays);
  /// Writes every rank's part of an array, in their order.
  void gather_rows(size_t array, std::span<const std::byte> part);
  /// Writes the root's copy of an array.
  void write(size_t array, std::span<const std::byte> values);

  /// "2 ranks x 4 threads".
  [[nodiscard]] std::string describe_workers() const;

  linalg::Workers workers_;
  DataFile data_;
  std::string output_;
  bool json_ = false;
  std::optional<MatrixReader> reader_;  // On the root, as are the other files.

 private:
  MatrixInfo open();

  std::string array_;
  std::unique_ptr<Source> source_;
  std::optional<hdf5::PreallocatedFile> file_;
};

}  // namespace mlptrain::cli
