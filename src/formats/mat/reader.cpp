#include "formats/hdf5/reader.hpp"
#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <fstream>
#include <utility>
#include "base/text.hpp"
#include "formats/byte_stream.hpp"
#include "formats/files.hpp"
#include "formats/hdf5/handle.hpp"
#include "formats/mat/handles.hpp"
#include "formats/mat/mat.hpp"
#include "formats/mat4.hpp"
#include "formats/memory_arrays.hpp"
#include "formats/text/encoding.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

std::optional<Dtype> mat_dtype(matio_types type) {
  constexpr std::string_view kinds = " iuiuiuf f  iu  uuu";  // in the order of matio_types
  const auto at = static_cast<size_t>(type);
  return at < kinds.size() ? element_type(kinds[at], Mat_SizeOf(type)) : std::nullopt;
}

double element_count(const matvar_t& variable) {
  return variable.rank >= 2 && variable.dims != nullptr
             ? product_of({variable.dims, static_cast<size_t>(variable.rank)})
             : 0;
}

bool holds_numbers(const matvar_t& variable) {
  return variable.class_type >= MAT_C_SPARSE && variable.class_type <= MAT_C_UINT64 &&
         variable.isComplex == 0 && element_count(variable) > 0;
}

// One for each row of a character matrix.
std::vector<std::string> rows_of_letters(const matvar_t& variable) {
  const std::optional<Dtype> letter = mat_dtype(variable.data_type);
  if (variable.class_type != MAT_C_CHAR || variable.rank != 2 || variable.data == nullptr ||
      !letter || element_count(variable) == 0 ||
      element_count(variable) * static_cast<double>(letter->size) >
          static_cast<double>(variable.nbytes)) {
    return {};
  }
  std::vector<std::string> rows(variable.dims[0]);
  const char* bytes = static_cast<const char*>(variable.data);
  // SciPy's sizes count the characters of UTF-8, and Octave's its bytes.
  const bool has_long_letters = variable.data_type == MAT_T_UTF8 &&
                                static_cast<double>(variable.nbytes) > element_count(variable);
  for (size_t i = 0, letters = 0; i < variable.nbytes / letter->size; ++i) {
    if (letter->size == 1) {
      const bool continues = has_long_letters && i > 0 && (bytes[i] & 0xC0) == 0x80;
      letters += continues ? 0 : 1;
      rows[(letters - 1) % rows.size()] += bytes[i];
    } else {
      rows[i % rows.size()].append(bytes + i * letter->size, letter->size);
    }
  }
  const Decoder wide(letter->size == 2 ? "UTF-16LE" : "UTF-32LE");
  for (std::string& row : rows) {
    row = letter->size == 1 ? as_utf8(row) : wide(row);
  }
  return rows;
}

// None unless every cell is a text.
std::vector<std::string> texts_in_cells(matvar_t& cells) {
  std::vector<std::string> texts;
  for (int i = 0; i < element_count(cells); ++i) {
    const matvar_t* cell = Mat_VarGetCell(&cells, i);
    const std::vector<std::string> rows =
        cell != nullptr ? rows_of_letters(*cell) : std::vector<std::string>();
    if (cell == nullptr || (rows.size() != 1 && element_count(*cell) > 0)) {
      return {};
    }
    texts.push_back(rows.empty() ? "" : rows[0]);
  }
  return texts;
}

[[noreturn]] void fail_on_mat(const std::string& file, const std::string& name) {
  throw InputError(file,
                   fmt::format("{} cannot be read", name.empty() ? "this MAT file" : quote(name)),
                   "It is cut short or damaged: copy it again.");
}

SparseMatrix sparse_columns(const matvar_t& variable, const Dtype& element,
                            const std::string& file) {
  const auto& sparse = *static_cast<const mat_sparse_t*>(variable.data);
  const size_t count = sparse.njc > 0 ? sparse.jc[sparse.njc - 1] : 0;
  if (count > sparse.nir || count > sparse.ndata) {
    fail_on_mat(file, "");
  }
  SparseMatrix columns{variable.dims[1],
                       variable.dims[0],
                       {sparse.jc, sparse.jc + sparse.njc},
                       {sparse.ir, sparse.ir + count},
                       {}};
  for (size_t i = 0; i < count; ++i) {
    columns.values.push_back(
        element.read(static_cast<const char*>(sparse.data) + i * element.size));
  }
  check_sparse(columns, file);
  check_zip_bomb(file, static_cast<double>(count), 8 * static_cast<double>(variable.dims[0]));
  return columns;
}

ArrayData contents_of(const MatVariable& variable, const std::string& file,
                      const std::string& name) {
  const std::optional<Dtype> element = variable ? mat_dtype(variable->data_type) : std::nullopt;
  if (!element || variable->data == nullptr || !holds_numbers(*variable)) {
    fail_on_mat(file, name);
  }
  if (variable->class_type == MAT_C_SPARSE) {
    return {.sparse = std::make_shared<SparseMatrix>(
                sparse_columns(*variable, *element, file).transposed())};
  }
  if (element_count(*variable) * static_cast<double>(element->size) >
      static_cast<double>(variable->nbytes)) {
    fail_on_mat(file, name);
  }
  return {{variable, static_cast<const char*>(variable->data)}, *element, true};
}

// matio gives zeros for what a MAT 5 file lacks. So its elements must end where the file does.
bool elements_fill_the_file(const std::filesystem::path& path, size_t size) {
  std::ifstream file(path, std::ios::binary);
  std::array<char, 128> header{};
  file.read(header.data(), header.size());
  const Dtype length = element_type('u', 4, header[126] == 'M').value();
  size_t at = header.size();
  for (std::array<char, 8> tag{};
       file.seekg(static_cast<std::streamoff>(at)).read(tag.data(), tag.size());) {
    at += tag.size() + static_cast<size_t>(length.read(&tag[4]));
  }
  return at == size;
}

// The same for version 4.
bool variables_fill_the_file(const std::filesystem::path& path, size_t size) {
  std::ifstream file(path, std::ios::binary);
  double at = 0;
  for (std::string head; at < static_cast<double>(size);) {
    head.resize(std::min<size_t>(4096, size - static_cast<size_t>(at)));
    file.seekg(static_cast<std::streamoff>(at)).read(head.data(), std::ssize(head));
    at += mat4_variable_size(head).value_or(HUGE_VAL);
  }
  return at == static_cast<double>(size);
}

// One field of a structure array, with a row for each element. An empty one is a gap. Nothing
// unless they are all texts, or all lists of one length.
std::optional<MemoryArray> gather_field(const MatVariable& records, size_t field,
                                        const std::string& file, const std::string& name) {
  const auto rows = static_cast<size_t>(element_count(*records));
  std::vector<std::string> texts(rows);
  std::vector<double> values;
  bool has_text = false;
  size_t width = 0;
  for (size_t row = 0; row < rows; ++row) {
    matvar_t* cell = Mat_VarGetStructFieldByIndex(records.get(), field, row);
    if (cell == nullptr || element_count(*cell) == 0) {
      continue;
    }
    const auto count = static_cast<size_t>(element_count(*cell));
    if (const std::vector<std::string> lines = rows_of_letters(*cell); lines.size() == 1) {
      texts[row] = lines[0];
      has_text = true;
      continue;
    }
    if (!holds_numbers(*cell) || cell->class_type == MAT_C_SPARSE ||
        std::max(cell->dims[0], cell->dims[1]) != count || (width > 0 && count != width)) {
      return std::nullopt;
    }
    if (std::exchange(width, count) == 0) {
      check_room(file, static_cast<double>(rows) * static_cast<double>(width * sizeof(double)));
      values.assign(rows * width, NAN);
    }
    const ArrayData data = contents_of({records, cell}, file, name);
    for (size_t i = 0; i < width; ++i) {
      values[row * width + i] = data.element.read(data.bytes.get() + i * data.element.size);
    }
  }
  if (has_text == (width > 0)) {
    return std::nullopt;
  }
  StoredArray stored{.name = name, .shape = {rows}, .is_member = true};
  stored.shape.insert(stored.shape.end(), width > 1 ? 1 : 0, width);
  stored.texts = has_text ? std::move(texts) : std::vector<std::string>();
  return in_place(std::move(stored), contents_of_doubles(std::move(values)));
}

class MatReader {
 public:
  explicit MatReader(const std::filesystem::path& path)
      : name_(shown(path)),
        size_(std::filesystem::file_size(path)),
        path_(path),
        file_(own(Mat_Open(path.c_str(), MAT_ACC_RDONLY))) {
    if (!file_ ||
        (Mat_GetVersion(file_.get()) == MAT_FT_MAT5 && !elements_fill_the_file(path, size_)) ||
        (Mat_GetVersion(file_.get()) == MAT_FT_MAT4 && !variables_fill_the_file(path, size_))) {
      fail_on_mat(name_, "");
    }
    while (const MatVariable info = own(Mat_VarReadNextInfo(file_.get()))) {
      has_objects_ = has_objects_ || info->class_type == MAT_C_OPAQUE ||
                     info->class_type == MAT_C_OBJECT || info->class_type == MAT_C_EMPTY;
      // The classes of MATLAB's objects keep their data in a variable without a name.
      if (info->name != nullptr && *info->name != '\0' && *info->name != '#') {
        add_variable(info);
      } else if (info->class_type == MAT_C_OPAQUE) {
        left_out_.emplace_back("an object");  // matio does not give its name.
      }
    }
  }

  std::unique_ptr<Source> open(const ReadOptions& options) && {
    const auto is_text = [](const MemoryArray& array) { return !array.stored.texts.empty(); };
    if (!unknown_.empty() && std::ranges::all_of(arrays_, is_text)) {
      file_.reset();  // HDF5 will not have it open in two ways.
      const auto file = std::make_shared<hdf5::Reader>(path_);
      for (const std::string& name : std::exchange(unknown_, {})) {
        add_from_hdf5(file, name);
      }
    }
    if (has_objects_ && std::ranges::all_of(arrays_, is_text)) {
      throw InputError(name_, "it holds a table or another object, which only MATLAB can read",
                       "In MATLAB, run writetable(T, 'data.csv').");
    }
    std::unique_ptr<Source> source = open_memory_arrays(name_, "MAT", std::move(arrays_), options);
    left_out_.insert(left_out_.end(), unknown_.begin(), unknown_.end());
    warn_of_unread(*source, left_out_, "real matrices and text");
    return source;
  }

 private:
  // Checks what a variable claims to hold, before matio makes room for it.
  void check_claim(matvar_t& info, bool is_packed) const {
    const bool nests = info.class_type == MAT_C_STRUCT || info.class_type == MAT_C_CELL;
    const double count = info.class_type == MAT_C_SPARSE ? 0 : element_count(info);
    if (count > static_cast<double>(size_) * (is_packed ? 1040 : 1)) {
      fail_on_mat(name_, "");
    }
    const double bytes = count * static_cast<double>(nests ? 1 : Mat_SizeOfClass(info.class_type));
    check_zip_bomb(name_, static_cast<double>(size_), bytes);
    check_room(name_, bytes);
    for (size_t i = 0; nests && info.data != nullptr && i < info.nbytes / sizeof(void*); ++i) {
      if (matvar_t* part = static_cast<matvar_t**>(info.data)[i]) {
        check_claim(*part, is_packed);
      }
    }
  }

  void add_variable(const MatVariable& info) {
    check_claim(*info, info->compression != MAT_COMPRESSION_NONE ||
                           Mat_GetVersion(file_.get()) == MAT_FT_MAT73);
    const auto read = [file = file_, info]() -> MatVariable {
      const hdf5::ErrorSilencer silence;
      return Mat_VarReadDataAll(file.get(), info.get()) == 0 ? info : nullptr;
    };
    if (holds_numbers(*info)) {
      add_numbers(*info, info->name, read);
    } else if (info->class_type == MAT_C_EMPTY && Mat_GetVersion(file_.get()) == MAT_FT_MAT73) {
      unknown_.emplace_back(info->name);
    } else if (info->class_type >= MAT_C_CELL && info->class_type <= MAT_C_CHAR &&
               info->class_type != MAT_C_OBJECT) {
      // From a file of its own, because reading values loses the place in the list of variables.
      const MatFile again = own(Mat_Open(path_.c_str(), MAT_ACC_RDONLY));
      if (const MatVariable whole = again ? own(Mat_VarRead(again.get(), info->name)) : nullptr) {
        add_parts(whole, info->name);
      }
    } else if (element_count(*info) > 1 || info->class_type == MAT_C_OPAQUE) {
      left_out_.emplace_back(info->name);
    }
  }

  // matio loses the last letter of a class's name as Python's libraries write it.
  void add_from_hdf5(const std::shared_ptr<hdf5::Reader>& file, const std::string& name) {
    const std::string type = file->text_attribute_of(name, "MATLAB_class");
    if (type != "double" && type != "single" && type != "logical" && !type.starts_with("int") &&
        !type.starts_with("uint")) {
      left_out_.push_back(name);
      return;
    }
    const std::vector<size_t> sizes = file->dimensions(name);
    const double count = product_of(sizes);
    check_zip_bomb(name_, static_cast<double>(size_), count * sizeof(double));
    check_room(name_, count * sizeof(double));
    const auto fetch = [file, name, count] {
      std::vector<double> values(static_cast<size_t>(count));
      file->read(name, std::span(values));
      return contents_of_doubles(std::move(values), true);
    };
    if (sizes.size() >= 2) {
      arrays_.push_back({{name, {sizes.rbegin(), sizes.rend()}, type == "single"}, fetch});
    }
  }

  template <class Read>
  void add_numbers(const matvar_t& info, const std::string& name, const Read& read) {
    arrays_.push_back(
        {StoredArray{name, {info.dims, info.dims + info.rank}, info.class_type == MAT_C_SINGLE},
         [read, file = name_, name] { return contents_of(read(), file, name); }});
  }

  void add_parts(const MatVariable& variable, const std::string& name) {
    const std::vector<std::string> texts =
        variable->class_type == MAT_C_CELL ? texts_in_cells(*variable) : rows_of_letters(*variable);
    if (!texts.empty()) {
      arrays_.push_back({{.name = name,
                          .shape = {texts.size()},
                          .is_auxiliary = texts.size() == 1,
                          .texts = texts},
                         nullptr});
    } else if (holds_numbers(*variable)) {
      add_numbers(*variable, name, [variable] { return variable; });
    } else if (variable->class_type == MAT_C_STRUCT && element_count(*variable) == 1) {
      for (size_t i = 0; i < Mat_VarGetNumberOfFields(variable.get()); ++i) {
        if (matvar_t* field = Mat_VarGetStructFieldByIndex(variable.get(), i, 0)) {
          add_parts({variable, field},
                    fmt::format("{}.{}", name, Mat_VarGetStructFieldnames(variable.get())[i]));
        }
      }
    } else if (variable->class_type == MAT_C_STRUCT && element_count(*variable) > 1) {
      add_records(variable, name);
    } else if (element_count(*variable) > 1) {
      left_out_.push_back(name);
    }
  }

  void add_records(const MatVariable& records, const std::string& name) {
    for (size_t i = 0; i < Mat_VarGetNumberOfFields(records.get()); ++i) {
      const std::string own =
          fmt::format("{}.{}", name, Mat_VarGetStructFieldnames(records.get())[i]);
      if (std::optional<MemoryArray> array = gather_field(records, i, name_, own)) {
        arrays_.push_back(std::move(*array));
      } else {
        left_out_.push_back(own);
      }
    }
  }

  hdf5::ErrorSilencer silence_;
  std::string name_;
  size_t size_;
  std::filesystem::path path_;
  MatFile file_;
  std::vector<std::string> unknown_;  // those of MAT 7.3 whose class matio does not know
  std::vector<std::string> left_out_;
  std::vector<MemoryArray> arrays_;
  bool has_objects_ = false;
};

}  // namespace

std::unique_ptr<Source> open_mat(const std::filesystem::path& path, const ReadOptions& options) {
  return MatReader(path).open(options);
}

}  // namespace mlptrain
