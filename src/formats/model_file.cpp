#include "formats/model_file.hpp"

#include <fmt/ranges.h>

#include "base/machine.hpp"
#include "base/text.hpp"
#include "formats/byte_stream.hpp"
#include "formats/files.hpp"
#include "formats/hdf5/arrays.hpp"
#include "formats/hdf5/reader.hpp"
#include "formats/hdf5/writer.hpp"
#include "formats/model_annex.hpp"
#include "formats/onnx/onnx.hpp"
#include "formats/trial_columns.hpp"

// Each part is written and read by neighbouring functions, in the same order, on which the
// content checksum depends.
namespace mlptrain {
namespace {

using hdf5::Reader;
using hdf5::Writer;

std::string layer_path(size_t layer, const char* part, size_t member = 0) {
  return fmt::format("{}/layers/{}/{}", member > 0 ? fmt::format("/members/{}", member) : "", layer,
                     part);
}

NetworkSpec read_spec(const Reader& file) {
  constexpr const char* remedy =
      "Store layer i, from 0, as /layers/i/weight [outputs, inputs] and /layers/i/bias [outputs].";
  std::vector<size_t> widths;
  double bytes = 0;
  for (size_t l = 0; l == 0 || file.has(fmt::format("/layers/{}", l)); ++l) {
    for (const char* part : {"weight", "bias"}) {
      if (!file.has(layer_path(l, part))) {
        throw InputError(file.name(), fmt::format("it has no {}", layer_path(l, part)), remedy);
      }
    }
    const std::vector<size_t> weight = file.dimensions(layer_path(l, "weight"));
    const std::vector<size_t> bias = file.dimensions(layer_path(l, "bias"));
    // MATLAB has no arrays of one axis, so a bias may also be a row or a column.
    const auto is_bias = [&](size_t size) {
      return bias == std::vector{size} || bias == std::vector<size_t>{size, 1} ||
             bias == std::vector<size_t>{1, size};
    };
    if (weight.size() != 2 || weight[0] == 0 || weight[1] == 0 || !is_bias(weight[0]) ||
        (l > 0 && weight[1] != widths.back())) {
      throw InputError(file.name(),
                       fmt::format("layer {} has weight {} and bias {}, which do not fit{}", l,
                                   weight, bias, l > 0 ? " each other or the layer before" : ""),
                       remedy);
    }
    bytes += static_cast<double>(weight[0]) * static_cast<double>(weight[1]) * sizeof(float);
    if (l == 0) {
      widths.push_back(weight[1]);
    }
    widths.push_back(weight[0]);
  }
  if (bytes > usable_memory()) {
    throw InputError(file.name(), fmt::format("its weights need {}", format_bytes(bytes)),
                     "Use a machine with more memory.");
  }
  return NetworkSpec(widths);
}

void write_layers(Writer& file, const NetworkSpec& spec, std::span<const float> parameters,
                  size_t member) {
  for (size_t l = 0; l < spec.layers().size(); ++l) {
    const Layer& layer = spec.layers()[l];
    file.write(layer_path(l, "weight", member),
               parameters.subspan(layer.weights_at, layer.weight_count()),
               {layer.outputs, layer.inputs});
    file.write(layer_path(l, "bias", member), parameters.subspan(layer.biases_at(), layer.outputs));
  }
}

std::vector<float> read_parameters(Reader& file, const NetworkSpec& spec, size_t member) {
  std::vector<float> values(spec.parameter_count());
  const std::span parameters(values);
  for (size_t l = 0; l < spec.layers().size(); ++l) {
    const Layer& layer = spec.layers()[l];
    file.read(layer_path(l, "weight", member),
              parameters.subspan(layer.weights_at, layer.weight_count()));
    file.read(layer_path(l, "bias", member), parameters.subspan(layer.biases_at(), layer.outputs));
  }
  return values;
}

Network read_layers(Reader& file) {
  const NetworkSpec spec = read_spec(file);
  return {spec, read_parameters(file, spec, 0)};
}

void write_side(Writer& file, const std::string& group, const Variables& variables,
                const Scaling& scaling) {
  std::vector<std::int64_t> widths;
  for (const Variable& variable : variables) {
    widths.push_back(static_cast<std::int64_t>(variable.width));
  }
  file.write_texts(group + "/names", names_of(variables));
  file.write<std::int64_t>(group + "/widths", widths);
  file.write<double>(group + "/offset", scaling.offsets);
  file.write<double>(group + "/scale", scaling.scales);
  for (size_t i = 0; i < variables.size(); ++i) {
    if (!variables[i].categories.empty()) {
      file.write_texts(fmt::format("{}/categories/{}", group, i), variables[i].categories);
    }
  }
  std::vector<double> transforms;
  for (const Transform& transform : transforms_of(variables).columns) {
    transforms.insert(transforms.end(), {static_cast<double>(transform.kind), transform.width});
  }
  if (!transforms.empty()) {
    file.write<double>(group + "/transform", transforms, {transforms.size() / 2, 2});
  }
}

void read_transforms(Reader& file, const std::string& path, Variables& variables) {
  const std::vector<double> values = file.read_doubles(path);
  if (values.size() != 2 * total_width(variables)) {
    file.fail(fmt::format("{} does not fit its columns", path));
  }
  const double* next = values.data();
  for (Variable& variable : variables) {
    std::vector<Transform>& own = variable.transforms.columns;
    for (; own.size() < variable.width; next += 2) {
      own.push_back({next[0] == 1   ? Transform::log
                     : next[0] == 2 ? Transform::signed_log
                                    : Transform::none,
                     next[1]});
    }
    if (std::ranges::count(own, Transform{}) == std::ssize(own)) {
      own.clear();
    }
  }
}

void read_side(Reader& file, const std::string& group, Variables& variables, Scaling& scaling) {
  const std::vector<std::string> names = file.read_texts(group + "/names");
  std::vector<std::int64_t> widths(names.size());
  file.read(group + "/widths", std::span(widths));
  scaling.offsets = file.read_doubles(group + "/offset");
  scaling.scales = file.read_doubles(group + "/scale");
  const bool has_text = file.has(group + "/categories");
  for (size_t i = 0; i < names.size(); ++i) {
    variables.push_back({names[i], std::clamp<size_t>(widths[i], 1, most_columns)});
    if (const std::string path = fmt::format("{}/categories/{}", group, i);
        has_text && file.has(path)) {
      variables.back().categories = file.read_texts(path);
    }
  }
  if (file.has(group + "/transform")) {
    read_transforms(file, group + "/transform", variables);
  }
  if (encoded_width(variables) != scaling.size() || scaling.scales.size() != scaling.size()) {
    file.fail(fmt::format("the parts of {} do not fit each other", group));
  }
}

// Calls `visit(path, values)` for each list of numbers that a model may lack.
template <class SomeModel, class Visit>
void for_each_extra(SomeModel& model, const Visit& visit) {
  visit("/inputs/mean", model.input_statistics.means);
  visit("/inputs/min", model.input_statistics.least);
  visit("/inputs/max", model.input_statistics.most);
  visit("/projection/centre", model.projection.centre);
  visit("/projection/matrix", model.projection.matrix);
}

// As the rows of a table: column, centre and width.
void write_ramps(Writer& file, const std::vector<Ramp>& ramps) {
  std::vector<double> values;
  for (const Ramp& ramp : ramps) {
    values.insert(values.end(), {static_cast<double>(ramp.column), ramp.centre, ramp.width});
  }
  file.write<double>("/inputs/ramps", values, {ramps.size(), 3});
}

std::vector<Ramp> read_ramps(Reader& file, size_t columns) {
  const std::vector<double> values = file.read_doubles("/inputs/ramps");
  std::vector<Ramp> ramps;
  for (size_t at = 0; at + 3 <= values.size(); at += 3) {
    if (!(values[at] >= 0 && values[at] < static_cast<double>(columns))) {
      file.fail("a ramp has no column");
    }
    ramps.push_back({static_cast<size_t>(values[at]), values[at + 1], values[at + 2]});
  }
  return ramps;
}

// Each is left out while it has its default.
void write_extras(Writer& file, const Model& model) {
  for_each_extra(model, [&](const std::string& path, const std::vector<double>& values) {
    const size_t columns = model.input_scaling.size();
    if (!values.empty()) {
      file.write<double>(path, values,
                         &values == &model.projection.matrix
                             ? std::vector{values.size() / columns, columns}
                             : std::vector{columns});
    }
  });
  if (model.missing != Missing::error) {
    file.text_attribute("missing", missing_names.at(static_cast<size_t>(model.missing)));
  }
  if (model.loss == Loss::huber) {
    file.attribute("huber_delta", model.huber_delta);
  }
  if (!model.ramps.empty()) {
    write_ramps(file, model.ramps);
  }
  if (model.input_scaling.clip > 0) {
    file.attribute("input_clip", model.input_scaling.clip);
  }
  if (model.schema.by_column) {
    file.text_attribute("samples", "columns");
  }
  if (!model.schema.is_in_order) {
    file.attribute<std::int64_t>("in_order", 0);
  }
  if (model.schema.first_index >= 0) {
    file.attribute<std::int64_t>("first_index", model.schema.first_index);
  }
  if (!model.schema.sample_dims.empty()) {
    file.write_texts("/inputs/sample_dims", model.schema.sample_dims);
  }
}

template <class Enum, size_t Count>
Enum read_choice(Reader& file, const char* attribute, const std::array<const char*, Count>& names) {
  const std::string text = file.text_attribute(attribute);
  const size_t index = std::find(names.begin(), names.end(), text) - names.begin();
  if (index == Count) {
    file.fail(fmt::format("its {} is {}, which is unknown", attribute, quote(text)));
  }
  return static_cast<Enum>(index);
}

void read_extras(Reader& file, Model& model) {
  for_each_extra(model, [&](const std::string& path, std::vector<double>& values) {
    values = file.has(path) ? file.read_doubles(path) : values;
  });
  if (file.has_attribute("missing")) {
    model.missing = read_choice<Missing>(file, "missing", missing_names);
  }
  if (model.loss == Loss::huber) {
    model.huber_delta = file.attribute<double>("huber_delta");
  }
  if (file.has("/inputs/ramps")) {
    model.ramps = read_ramps(file, model.input_scaling.size());
  }
  if (file.has_attribute("input_clip")) {
    model.input_scaling.clip = file.attribute<double>("input_clip");
  }
  model.schema.by_column =
      file.has_attribute("samples") && file.text_attribute("samples") == "columns";
  model.schema.is_in_order =
      !file.has_attribute("in_order") || file.attribute<std::int64_t>("in_order") != 0;
  if (file.has_attribute("first_index")) {
    model.schema.first_index = file.attribute<std::int64_t>("first_index") == 0 ? 0 : 1;
  }
  if (file.has("/inputs/sample_dims")) {
    model.schema.sample_dims = file.read_texts("/inputs/sample_dims");
  }
}

bool parts_fit(const Model& model) {
  const NetworkSpec& spec = model.network.spec;
  const InputStatistics& facts = model.input_statistics;
  const Projection& projection = model.projection;
  const size_t columns = model.input_scaling.size();
  const size_t known = facts.means.empty() && model.missing != Missing::mean ? 0 : columns;
  return (projection.empty() ? spec.inputs() == columns + model.ramps.size()
                             : model.ramps.empty() && projection.centre.size() == columns &&
                                   projection.matrix.size() == spec.inputs() * columns) &&
         facts.means.size() == known && facts.least.size() == known && facts.most.size() == known &&
         model.target_scaling.size() == target_count(model.loss, spec.outputs()) &&
         (!model.is_classifier() || model.schema.classes.size() == spec.outputs());
}

void write_model(Writer& file, const Model& model) {
  file.text_attribute("activation", activation_name(model.network.spec.activation()));
  file.text_attribute("loss", loss_name(model.loss));
  file.attribute<std::int64_t>("has_header", model.schema.has_header ? 1 : 0);
  for (size_t member = 0; member < model.member_count(); ++member) {
    write_layers(file, model.network.spec, model.parameters_of(member), member);
  }
  write_side(file, "/inputs", model.schema.inputs, model.input_scaling);
  write_side(file, "/targets", model.schema.targets, model.target_scaling);
  if (model.is_classifier()) {
    file.write_texts("/targets/classes", model.schema.classes);
  }
  write_extras(file, model);
}

Model read_model(Reader& file) {
  Model model;
  const auto activation = read_choice<Activation>(file, "activation", activation_names);
  model.loss = read_choice<Loss>(file, "loss", loss_names);
  model.schema.has_header = file.attribute<std::int64_t>("has_header") != 0;
  model.network = read_layers(file);
  const NetworkSpec& spec = model.network.spec =
      NetworkSpec(model.network.spec.widths(), activation);
  for (size_t member = 1; file.has(fmt::format("/members/{}", member)); ++member) {
    model.other_members.push_back(read_parameters(file, spec, member));
  }
  read_side(file, "/inputs", model.schema.inputs, model.input_scaling);
  read_side(file, "/targets", model.schema.targets, model.target_scaling);
  if (model.is_classifier()) {
    model.schema.classes = file.read_texts("/targets/classes");
  }
  read_extras(file, model);
  if (!parts_fit(model)) {
    file.fail("its columns do not fit its layers");
  }
  return model;
}

std::string blend_prefix(size_t model) {
  return model > 0 ? fmt::format("/blend/{}/", model) : "";
}

void write_blend(Writer& file, const Blend& blend) {
  for (size_t i = 0; i < blend.models.size(); ++i) {
    file.set_prefix(blend_prefix(i));
    write_model(file, blend.models[i]);
  }
  file.set_prefix("");
  if (blend.models.size() > 1) {
    file.write<double>("/blend/weights", blend.weights);
  }
}

Blend read_blend(Reader& file) {
  Blend blend = read_model(file);
  while (file.has(blend_prefix(blend.models.size()))) {
    file.set_prefix(blend_prefix(blend.models.size()));
    blend.models.push_back(read_model(file));
    file.set_prefix("");
  }
  if (blend.models.size() > 1) {
    blend.weights = file.read_doubles("/blend/weights");
  }
  const auto is_like_first = [&](const Model& model) {
    return model.schema == blend.first().schema &&
           model.projection.components() == blend.first().projection.components();
  };
  if (blend.weights.size() != blend.models.size() ||
      !std::ranges::all_of(blend.models, is_like_first)) {
    file.fail("the models of its blend do not fit each other");
  }
  return blend;
}

// `write` fills the file between its heading and the checksum of all those values.
std::string encode(std::int64_t version, const char* kind,
                   const std::function<void(Writer&)>& write, const Model* model,
                   const Calibration& calibration) {
  Writer file;
  file.attribute("format_version", version);
  file.text_attribute("kind", kind);
  write(file);
  file.attribute<std::int64_t>("checksum", file.checksum());
  if (model != nullptr) {
    write_annex(file, model->schema, calibration);
  }
  return std::move(file).finish();
}

// Any of our files, as a checkpoint and as a model. It may be only one of them.
Checkpoint decode(Reader& file, ModelFile& as_model) {
  const std::int64_t version = as_model.version = file.attribute<std::int64_t>("format_version");
  if (version > format_version) {
    throw NewerFormatError(file.name(),
                           fmt::format("it has format version {}, and this mlptrain reads up to {}",
                                       version, format_version),
                           "Use a newer mlptrain.");
  }
  const std::string kind = file.text_attribute("kind");
  Checkpoint found;
  if (kind == "model" || file.has("/layers")) {
    as_model.blend = read_blend(file);
    found.model = kind != "model" ? std::optional(as_model.blend.first()) : std::nullopt;
  }
  if (kind != "model" && version == 1) {
    found.trials =
        found.model ? std::vector{read_format_1_run(file, found.model->network.parameters.size())}
                    : read_format_1_job(file);
    for (const TrialState& trial : found.trials) {
      found.steps += trial.training.counters.step;
    }
  } else if (kind != "model") {
    found.steps = file.attribute<std::int64_t>("steps");
    found.trials = read_trials(file);
  }
  if (const std::int64_t checksum = file.checksum();
      file.attribute<std::int64_t>("checksum") != checksum || !read_annex(file, as_model.blend)) {
    throw InputError(file.name(), "its contents do not match its checksum",
                     "If it is damaged, copy it again. To use weights that you edited, train from "
                     "them with model.init_from.");
  }
  if (found.model && !found.trials.empty()) {
    found.model->schema = as_model.blend.first().schema;
    found.trials[0].training.parameters = found.model->network.parameters;
  }
  return found;
}

bool has_hdf5_signature(const std::filesystem::path& path) {
  require_file(path);
  return std::filesystem::is_regular_file(path) && is_hdf5(ByteStream(path).head());
}

constexpr const char* remedy_for_no_model =
    "Give the model.h5 of a run, one of its checkpoints, or an .onnx file.";

ModelFile decode_as_model(Reader& file) {
  if (!file.has_attribute("format_version")) {
    throw InputError(file.name(), "it has no format_version, so it is no model",
                     remedy_for_no_model);
  }
  ModelFile result;
  const Checkpoint found = decode(file, result);
  if (result.blend.models.empty()) {
    throw InputError(file.name(), "it holds the state of a sweep or ensemble, not a model",
                     "Give the model.h5 of that run.");
  }
  result.step = found.trials.empty() ? std::nullopt : std::optional(found.steps);
  return result;
}

}  // namespace

// A lone model that neither bends its inputs nor has a transform has the layout of format 1, and
// says so, so that any release can open it.
std::string encode_model(const Blend& blend) {
  const Model& first = blend.first();
  const bool is_plain =
      blend.models.size() == 1 && !first.bends_inputs() && !first.schema.has_transforms();
  const auto write = [&](Writer& file) { write_blend(file, blend); };
  return encode(is_plain ? 1 : 2, "model", write, &first, blend.calibration);
}

std::string encode_checkpoint(Checkpoint checkpoint) {
  const auto write = [&](Writer& file) {
    if (checkpoint.model) {  // The parameters are stored once, as its layers.
      checkpoint.model->network.parameters = std::move(checkpoint.trials[0].training.parameters);
      write_model(file, *checkpoint.model);
    }
    file.attribute("steps", static_cast<std::int64_t>(checkpoint.steps));
    write_trials(file, std::move(checkpoint.trials), !checkpoint.model);
  };
  return encode(format_version, "checkpoint", write,
                checkpoint.model ? &*checkpoint.model : nullptr, {});
}

Checkpoint read_checkpoint(const std::filesystem::path& path) {
  Reader file(path);
  ModelFile as_model;
  return decode(file, as_model);
}

// ONNX has no signature.
bool is_onnx_file(const std::filesystem::path& path) {
  return lower_case(path.extension().string()) == ".onnx";
}

bool is_model_file(const std::filesystem::path& path) {
  if (!has_hdf5_signature(path)) {
    return is_onnx_file(path);
  }
  const Reader file(path);
  return file.has_attribute("format_version") && file.has("/inputs/names");
}

ModelFile read_model_file(const std::filesystem::path& path) {
  if (std::error_code error; std::filesystem::is_regular_file(path / "model.h5", error)) {
    return read_model_file(path / "model.h5");
  }
  if (is_onnx_file(path)) {
    return read_onnx(path);
  }
  if (!has_hdf5_signature(path)) {
    throw InputError(shown(path), "this is not an HDF5 file, so it is no model",
                     remedy_for_no_model);
  }
  Reader file(path);
  return decode_as_model(file);
}

Blend decode_model(std::string_view bytes, const std::string& name) {
  Reader file(bytes, name);
  return decode_as_model(file).blend;
}

Network read_network(const std::filesystem::path& path) {
  Reader file(path);
  return read_layers(file);
}

}  // namespace mlptrain
