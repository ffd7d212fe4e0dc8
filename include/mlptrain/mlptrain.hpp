#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include "mlptrain/error.hpp"
#include "mlptrain/version.hpp"

namespace mlptrain {

// Code that uses this header keeps compiling with every release. Only mlptrain.h also promises that
// it need not be compiled again.
//
// Failures are thrown as the errors of mlptrain/error.hpp. The library never prints, exits, starts
// or ends MPI, or installs a signal handler, and it leaves the floating-point mode as it was.

/// A matrix in the caller's memory, stored row after row.
template <class T>
struct Array {
  const T* values = nullptr;
  std::size_t rows = 0;
  std::size_t columns = 0;
};

/// A column of inputs or targets. If it has categories, its values are their indices from 0.
struct Column {
  std::string name;
  std::vector<std::string> categories{};
};

struct DenseLayer {
  std::vector<float> weights;  ///< `[output][input]`
  std::vector<float> biases;
};

/// A trained model. It takes raw inputs, one sample to a row, and gives the targets in the user's
/// units, or the probability of each class. Copies share their contents, and any number of threads
/// may use one at once.
class MLPTRAIN_PUBLIC Net {
 public:
  /// From a model.h5, a checkpoint or an .onnx file.
  static Net load(const std::string& path);
  void save(const std::string& path) const;
  /// The same, with the contents of a model.h5.
  static Net from_bytes(std::string_view bytes);
  [[nodiscard]] std::string to_bytes() const;
  /// As `mlptrain export` does: the extension chooses the language.
  void export_to(const std::string& path) const;

  [[nodiscard]] bool is_classifier() const;
  /// The columns of `x`, with their categories.
  [[nodiscard]] std::vector<Column> inputs() const;
  /// Those of its first network, which sees the inputs encoded and scaled.
  [[nodiscard]] std::vector<DenseLayer> layers() const;

  /// One for each column of `x`.
  [[nodiscard]] const std::vector<std::string>& input_names() const;
  /// One for each column of `y`: the targets, or the classes.
  [[nodiscard]] const std::vector<std::string>& output_names() const;
  /// What stands for this word in a text input: its index from 0, -1 if it is unknown, or NaN if it
  /// is missing.
  [[nodiscard]] double category(std::size_t input, const std::string& word) const;

  /// Writes `y[row][output]`, on the calling thread. NaN in `x` is a missing value.
  void predict(const double* x, std::size_t rows, double* y) const;
  void predict_float(const float* x, std::size_t rows, float* y) const;
  /// Writes bounds that hold this share of new rows, each as `y` above.
  void interval(const double* x, std::size_t rows, double coverage, double* low,
                double* high) const;
  /// Predicts in double precision, with `jacobian[row][output][input]`.
  void jacobian(const double* x, std::size_t rows, double* y, double* jacobian) const;

 private:
  struct Contents;
  friend struct NetMaker;
  explicit Net(std::shared_ptr<const Contents> contents);

  std::shared_ptr<const Contents> contents_;
};

struct FitProgress {
  std::size_t step;
  std::size_t steps;
  double learning_rate;  ///< NaN for an optimizer that has none.
  double train_loss;
  double validation_loss;  ///< The latest, or NaN.
};

struct FitOptions {
  /// A config in TOML, without `data.file`. It knows the two arrays as "x" and "y", unless their
  /// columns have names.
  std::string config;
  /// If it is not empty, the run is kept there and resumed from there, as with --output.
  std::string folder;
  /// The address of an `MPI_Comm`, all of whose ranks make the call. Null for this process alone.
  const void* communicator = nullptr;
  /// Called on rank 0 at each validation, and about ten times a second. Returns false to stop.
  std::function<bool(const FitProgress&)> progress;
  /// One for each column of `x` and of `y`, or none.
  std::vector<Column> inputs{};
  std::vector<Column> targets{};
  /// What each of this rank's rows counts for, or null.
  const double* weights = nullptr;
  /// Training goes on from its weights and scaling, and takes its shape.
  std::optional<Net> start{};
};

struct FitResult {
  Net net;
  bool was_stopped;     ///< By the callback or the time limit.
  std::string summary;  ///< As summary.json, with a list of any `warnings`.
};

/// Trains on the rows of all ranks, in the order of the ranks. Every rank gets the result, or the
/// same error.
MLPTRAIN_PUBLIC FitResult fit(Array<double> x, Array<double> y, const FitOptions& options = {});

/// The same, but it searches every key that the config leaves open, as `mlptrain tune` does. The
/// config's `tune.trials` or `tune.time` gives the size.
MLPTRAIN_PUBLIC FitResult tune(Array<double> x, Array<double> y, const FitOptions& options = {});

/// Both of these for float32 arrays.
MLPTRAIN_PUBLIC FitResult fit_float(Array<float> x, Array<float> y, const FitOptions& options = {});
MLPTRAIN_PUBLIC FitResult tune_float(Array<float> x, Array<float> y,
                                     const FitOptions& options = {});

/// The config that `mlptrain init` would write for these arrays, after its trial fits. Of the given
/// config, it heeds `train.loss` and the keys that choose columns.
MLPTRAIN_PUBLIC std::string suggest(Array<double> x, Array<double> y,
                                    const FitOptions& options = {});

/// Factors `count` matrices of m x n, which lie one below the other in `a`. With k = min(m, n),
/// each gets a `q` of m x k and an `r` of k x n, whose diagonal is not negative. `threads` of 0
/// takes all cores that the process may use.
MLPTRAIN_PUBLIC void qr(Array<double> a, std::size_t count, double* q, double* r,
                        std::size_t threads = 0);
MLPTRAIN_PUBLIC void qr(Array<float> a, std::size_t count, float* q, float* r,
                        std::size_t threads = 0);

/// The top `rank` singular triplets of an m x n matrix: `u` of m x rank, `s`, and `vt` of rank x n.
MLPTRAIN_PUBLIC void svd(Array<double> a, std::size_t rank, double* u, double* s, double* vt,
                         std::size_t threads = 0);
MLPTRAIN_PUBLIC void svd(Array<float> a, std::size_t rank, float* u, float* s, float* vt,
                         std::size_t threads = 0);

}  // namespace mlptrain
