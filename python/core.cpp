// The library's C++ interface as the module mlptrain._core. Arrays arrive checked and in C order.

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <chrono>

#include "mlptrain/mlptrain.hpp"

namespace mlptrain {
namespace {

namespace py = pybind11;
using std::size_t;

template <class T>
using Matrix = py::array_t<T, py::array::c_style>;
using Columns = std::vector<std::pair<std::string, std::vector<std::string>>>;

template <class T>
Array<T> view(const Matrix<T>& matrix) {
  return {matrix.data(), static_cast<size_t>(matrix.shape(0)),
          static_cast<size_t>(matrix.shape(1))};
}

auto without_gil(const auto& work) {
  const py::gil_scoped_release released;
  return work();
}

std::vector<Column> to_columns(const Columns& pairs) {
  std::vector<Column> columns;
  for (const auto& [name, categories] : pairs) {
    columns.push_back({name, categories});
  }
  return columns;
}

// Python's signal handlers run here, so Ctrl-C stops a fit. Taking the GIL can mean a wait for
// another thread, so it happens only ten times a second.
auto answer_signals(const py::object& report) {
  using Clock = std::chrono::steady_clock;
  return [&report, last = Clock::now()](const FitProgress& now) mutable {
    if (Clock::now() - last > std::chrono::milliseconds(100)) {
      const py::gil_scoped_acquire held;
      if (PyErr_CheckSignals() != 0) {
        throw py::error_already_set();
      }
      report(now.step, now.steps, now.train_loss);
      last = Clock::now();
    }
    return true;
  };
}

template <class T, auto Run>
auto run_on(const Matrix<T>& x, const Matrix<T>& y, const std::string& config,
            const std::string& folder, const Columns& inputs, const Columns& targets,
            const std::optional<Matrix<double>>& weights, const std::optional<Net>& start,
            std::uintptr_t communicator, const py::object& report) {
  const FitOptions options{
      config,
      folder,
      reinterpret_cast<const void*>(communicator),  // NOLINT(performance-no-int-to-ptr)
      answer_signals(report),
      to_columns(inputs),
      to_columns(targets),
      weights ? weights->data() : nullptr,
      start};
  return without_gil([&, own_x = view(x), own_y = view(y)] { return Run(own_x, own_y, options); });
}

Matrix<double> room_for_outputs(const Net& net, const Matrix<double>& x) {
  if (view(x).columns != net.input_names().size()) {
    throw py::value_error("X does not have the model's number of columns");
  }
  return Matrix<double>({view(x).rows, net.output_names().size()});
}

Matrix<double> predict(const Net& net, const Matrix<double>& x) {
  Matrix<double> y = room_for_outputs(net, x);
  without_gil([&, in = view(x), out = y.mutable_data()] { net.predict(in.values, in.rows, out); });
  return y;
}

auto interval(const Net& net, const Matrix<double>& x, double coverage) {
  std::pair bounds(room_for_outputs(net, x), room_for_outputs(net, x));
  without_gil(
      [&, in = view(x), low = bounds.first.mutable_data(), high = bounds.second.mutable_data()] {
        net.interval(in.values, in.rows, coverage, low, high);
      });
  return bounds;
}

Matrix<double> jacobian(const Net& net, const Matrix<double>& x) {
  Matrix<double> y = room_for_outputs(net, x);
  Matrix<double> slopes({view(y).rows, view(y).columns, view(x).columns});
  without_gil([&, in = view(x), out = y.mutable_data(), found = slopes.mutable_data()] {
    net.jacobian(in.values, in.rows, out, found);
  });
  return slopes;
}

void bind_net(py::module_& module) {
  const auto to_bytes = [](const Net& net) { return py::bytes(net.to_bytes()); };
  py::class_<Net>(module, "Net")
      .def_static("load", &Net::load)
      .def("save", &Net::save)
      .def("export", &Net::export_to)
      .def("is_classifier", &Net::is_classifier)
      .def("category", &Net::category)
      .def("output_names", &Net::output_names)
      .def("inputs",
           [](const Net& net) {
             Columns pairs;
             for (const Column& column : net.inputs()) {
               pairs.emplace_back(column.name, column.categories);
             }
             return pairs;
           })
      .def("layers",
           [](const Net& net) {
             std::vector<std::pair<Matrix<float>, Matrix<float>>> pairs;
             for (const auto& [weights, biases] : net.layers()) {
               pairs.emplace_back(
                   Matrix<float>({biases.size(), weights.size() / biases.size()}, weights.data()),
                   Matrix<float>(std::ssize(biases), biases.data()));
             }
             return pairs;
           })
      .def("predict", predict)
      .def("interval", interval)
      .def("jacobian", jacobian)
      .def(py::pickle(to_bytes, [](const py::bytes& bytes) { return Net::from_bytes(bytes); }));
  py::class_<FitResult>(module, "FitResult")
      .def_property_readonly("net", [](const FitResult& result) { return result.net; })
      .def_readonly("summary", &FitResult::summary);
}

template <class T>
void bind_factoring(py::module_& module) {
  module.def("qr", [](const Matrix<T>& a, size_t count, size_t threads) {
    const Array<T> all = view(a);
    const size_t rank = std::min(all.rows / count, all.columns);
    std::pair factors(Matrix<T>({all.rows, rank}), Matrix<T>({count * rank, all.columns}));
    without_gil([&, q = factors.first.mutable_data(), r = factors.second.mutable_data()] {
      qr(all, count, q, r, threads);
    });
    return factors;
  });
  module.def("svd", [](const Matrix<T>& a, size_t rank, size_t threads) {
    const Array<T> all = view(a);
    Matrix<T> u({all.rows, rank});
    Matrix<T> s(static_cast<py::ssize_t>(rank));
    Matrix<T> vt({rank, all.columns});
    without_gil([&, left = u.mutable_data(), values = s.mutable_data(), right = vt.mutable_data()] {
      svd(all, rank, left, values, right, threads);
    });
    return std::tuple(u, s, vt);
  });
}

}  // namespace
}  // namespace mlptrain

PYBIND11_MODULE(_core, module) {
  using namespace mlptrain;
  // NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11 gives the signature.
  py::register_local_exception_translator([](std::exception_ptr error) {
    try {
      std::rethrow_exception(error);
    } catch (const InputError& input) {  // Any other error becomes a RuntimeError.
      py::set_error(PyExc_ValueError, input.what());
    }
  });
  bind_net(module);
  bind_factoring<double>(module);
  bind_factoring<float>(module);
  module.def("version", version);
  module.def("suggest", run_on<double, suggest>);
  module.def("fit", run_on<double, fit>).def("fit", run_on<float, fit_float>);
  module.def("tune", run_on<double, tune>).def("tune", run_on<float, tune_float>);
}
