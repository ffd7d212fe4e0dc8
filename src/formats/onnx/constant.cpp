#include "formats/onnx/constant.hpp"

#include <fstream>
#include <map>

#include "data/grid.hpp"
#include "formats/byte_stream.hpp"
#include "formats/dtype.hpp"
#include "formats/files.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain::onnx_import {
namespace {

std::optional<Dtype> dtype_of(const onnx::TensorProto& tensor) {
  switch (tensor.data_type()) {
    case onnx::TensorProto::FLOAT:
      return element_type('f', 4);
    case onnx::TensorProto::DOUBLE:
      return element_type('f', 8);
    case onnx::TensorProto::INT32:
      return element_type('i', 4);
    case onnx::TensorProto::INT64:
      return element_type('i', 8);
    case onnx::TensorProto::BOOL:
      return element_type('b', 1);
    default:
      return std::nullopt;
  }
}

// PyTorch keeps the weights in a file such as net.onnx.data.
std::string external_bytes(const onnx::TensorProto& tensor, const std::filesystem::path& folder,
                           double size) {
  std::map<std::string, std::string> entries;
  for (const onnx::StringStringEntryProto& entry : tensor.external_data()) {
    entries[entry.key()] = entry.value();
  }
  const std::filesystem::path location =
      std::filesystem::path(entries["location"]).lexically_normal();
  if (location.empty() || location.is_absolute() || *location.begin() == "..") {
    throw Unsupported{"has its weights outside the folder of the graph"};
  }
  const std::filesystem::path path = folder / location;
  if (std::error_code error; !std::filesystem::is_regular_file(path, error) ||
                             size > static_cast<double>(std::filesystem::file_size(path))) {
    throw InputError(shown(path), "it holds the graph's weights, and is missing or cut short",
                     "Copy it beside the .onnx file.");
  }
  check_room(shown(path), 4 * size);
  std::string bytes(static_cast<size_t>(size), '\0');
  std::ifstream file(path, std::ios::binary);
  file.seekg(std::strtoll(entries["offset"].c_str(), nullptr, 10));
  bytes.resize(file.read(bytes.data(), std::ssize(bytes)).gcount());
  return bytes;
}

void append_numbers(std::vector<double>& values, const auto&... lists) {
  const auto as_double = [](auto value) { return static_cast<double>(value); };
  (std::transform(lists.begin(), lists.end(), std::back_inserter(values), as_double), ...);
}

}  // namespace

Constant Constant::transposed() const {
  if (shape.size() != 2 || values.empty()) {
    throw Unsupported{"has weights that are no matrix"};
  }
  Constant turned{{shape[1], shape[0]}, values};
  for (size_t at = 0; at < values.size(); ++at) {
    turned.values[at % shape[1] * shape[0] + at / shape[1]] = values[at];
  }
  return turned;
}

Constant read_constant(const onnx::TensorProto& tensor, const std::filesystem::path& folder) {
  Constant constant{{tensor.dims().begin(), tensor.dims().end()},
                    {},
                    {tensor.string_data().begin(), tensor.string_data().end()}};
  const double count = product_of(constant.shape);
  if (const std::optional<Dtype> type = dtype_of(tensor)) {
    const std::string bytes =
        tensor.data_location() == onnx::TensorProto::EXTERNAL
            ? external_bytes(tensor, folder, count * static_cast<double>(type->size))
            : tensor.raw_data();
    for (size_t at = 0; at + type->size <= bytes.size(); at += type->size) {
      constant.values.push_back(type->read(&bytes[at]));
    }
    append_numbers(constant.values, tensor.float_data(), tensor.double_data(), tensor.int32_data(),
                   tensor.int64_data());
    constant.words.clear();
  } else if (tensor.data_type() != onnx::TensorProto::STRING) {
    throw Unsupported{"has values of another type than float32 or float64"};
  }
  if (static_cast<double>(constant.values.size() + constant.words.size()) != count) {
    throw Unsupported{"has values that do not fill its shape, so the file is damaged"};
  }
  return constant;
}

Constant read_constant(const onnx::AttributeProto& attribute, const std::filesystem::path& folder) {
  if (attribute.has_t()) {
    return read_constant(attribute.t(), folder);
  }
  Constant constant{.words = {attribute.strings().begin(), attribute.strings().end()}};
  append_numbers(constant.values, attribute.floats(), attribute.ints());
  if (attribute.has_f() || attribute.has_i()) {
    constant.values = {attribute.has_f() ? attribute.f() : static_cast<double>(attribute.i())};
  }
  constant.shape = {constant.values.size() + constant.words.size()};
  return constant;
}

}  // namespace mlptrain::onnx_import
