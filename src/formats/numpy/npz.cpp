#include <fmt/format.h>
#include <zip.h>
#include <zlib.h>
#include <algorithm>
#include <exception>
#include <numeric>
#include <utility>
#include "base/text.hpp"
#include "formats/numpy/npy.hpp"
#include "formats/readers.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

// Whether the member inflates to exactly the size of `result`. libzip would feed zlib 8 KB at a
// time, with which a one-step run on a 48 MB array took 1.14 times as long.
bool inflate_into(zip_file_t* member, std::string& result) {
  std::vector<Bytef> packed(1 << 20);
  z_stream stream{};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) {
    throw std::bad_alloc();
  }
  stream.next_out = reinterpret_cast<Bytef*>(result.data());
  int status = Z_OK;
  while (status == Z_OK) {
    if (stream.avail_in == 0) {
      stream.next_in = packed.data();
      stream.avail_in = static_cast<uInt>(
          std::max<zip_int64_t>(0, zip_fread(member, packed.data(), packed.size())));
    }
    stream.avail_out =
        static_cast<uInt>(std::min<size_t>(1U << 30, result.size() - stream.total_out));
    status = inflate(&stream, Z_NO_FLUSH);
  }
  const bool is_whole = status == Z_STREAM_END && stream.total_out == result.size();
  inflateEnd(&stream);
  return is_whole;
}

[[noreturn]] void refuse_archive(const std::string& file) {
  throw InputError(file, "this ZIP archive is cut short or damaged", "Copy the file again.");
}

std::string read_member(const std::string& file, zip_t* archive, const zip_stat_t& entry) {
  if (entry.comp_method != ZIP_CM_STORE && entry.comp_method != ZIP_CM_DEFLATE) {
    throw InputError(file, "it is compressed by an unusual method", "Save it with numpy.savez.");
  }
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> member(
      zip_fopen_index(archive, entry.index, ZIP_FL_COMPRESSED), zip_fclose);
  check_room(file, static_cast<double>(entry.size));
  std::string bytes(entry.size, '\0');
  if (!member ||
      !(entry.comp_method == ZIP_CM_DEFLATE
            ? inflate_into(member.get(), bytes)
            : std::cmp_equal(zip_fread(member.get(), bytes.data(), entry.size), entry.size)) ||
      crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()) != entry.crc) {
    refuse_archive(file);
  }
  return bytes;
}

// Each member's name, with its bytes if it is an NPY file.
auto unzip(const std::string& file, std::string_view bytes) {
  zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
  const std::unique_ptr<zip_t, void (*)(zip_t*)> archive(
      zip_open_from_source(source, ZIP_RDONLY, nullptr), zip_discard);
  if (!archive) {
    zip_source_free(source);
    refuse_archive(file);
  }
  std::vector<std::pair<std::string, std::string>> members;
  double unpacked = 0;
  for (zip_stat_t entry;
       zip_stat_index(archive.get(), members.size(), ZIP_FL_ENC_RAW, &entry) == 0;) {
    unpacked += static_cast<double>(entry.size);
    check_zip_bomb(file, static_cast<double>(bytes.size()), unpacked);
    const bool is_wanted = std::string_view(entry.name).ends_with(".npy");
    members.emplace_back(entry.name, is_wanted ? read_member(file, archive.get(), entry) : "");
  }
  return members;
}

// The arrays in which SciPy keeps a sparse matrix.
class SparseParts {
 public:
  SparseParts(const std::vector<MemoryArray>& arrays, const std::string& file)
      : arrays_(arrays), file_(file) {}

  [[nodiscard]] const MemoryArray* find(const std::string& name) const {
    const auto is_it = [&](const MemoryArray& array) { return array.stored.name == name; };
    const auto found = std::ranges::find_if(arrays_, is_it);
    return found == arrays_.end() ? nullptr : &*found;
  }

  [[nodiscard]] bool are_there() const {
    return find("format") != nullptr && find("format")->stored.texts.size() == 1 &&
           find("shape") != nullptr && find("data") != nullptr;
  }

  [[nodiscard]] MemoryArray assemble() const {
    const std::string& form = find("format")->stored.texts[0];
    const std::vector<std::uint32_t> shape = values<std::uint32_t>("shape");
    if ((form != "csr" && form != "csc" && form != "coo") || shape.size() != 2) {
      throw InputError(file_,
                       fmt::format("its sparse matrix has the format {}, with {} axes", quote(form),
                                   shape.size()),
                       "Save matrix.tocsr() in its place.");
    }
    // Converting it takes a number for each row, whatever the file holds.
    check_zip_bomb(file_, static_cast<double>(find("data")->stored.shape[0]), 8.0 * shape[0]);
    const bool by_column = form == "csc";
    SparseMatrix matrix =
        form == "coo" ? from_pairs(shape[0], shape[1])
                      : SparseMatrix{shape[by_column ? 1 : 0], shape[by_column ? 0 : 1],
                                     values<size_t>("indptr"), values<std::uint32_t>("indices"),
                                     values<double>("data")};
    check_sparse(matrix, file_);
    const auto result =
        std::make_shared<const SparseMatrix>(by_column ? matrix.transposed() : std::move(matrix));
    return in_place({"data", {shape[0], shape[1]}, find("data")->stored.is_float32},
                    {.sparse = result});
  }

 private:
  // What is missing or out of range comes out as something that `check_sparse` refuses.
  template <class T>
  [[nodiscard]] std::vector<T> values(const std::string& name) const {
    const MemoryArray* array = find(name);
    if (array == nullptr || !array->stored.texts.empty()) {
      return {};
    }
    const ArrayData contents = array->fetch();
    std::vector<T> result(static_cast<size_t>(product_of(array->stored.shape)));
    for (size_t i = 0; i < result.size(); ++i) {
      const double value = contents.element.read(contents.bytes.get() + i * contents.element.size);
      const bool fits = std::is_floating_point_v<T> ||
                        (value >= 0 && value < static_cast<double>(std::numeric_limits<T>::max()));
      result[i] = fits ? static_cast<T>(value) : std::numeric_limits<T>::max();
    }
    return result;
  }

  // Sorting the entries by row is a transposition of the matrix that has one row for each entry.
  [[nodiscard]] SparseMatrix from_pairs(size_t rows, size_t columns) const {
    const std::vector<std::uint32_t> column_of = values<std::uint32_t>("col");
    SparseMatrix entries{column_of.size(), rows, std::vector<size_t>(column_of.size() + 1),
                         values<std::uint32_t>("row"), values<double>("data")};
    std::iota(entries.starts.begin(), entries.starts.end(), 0);
    check_sparse(entries, file_);
    SparseMatrix matrix = entries.transposed();
    matrix.columns = columns;
    for (std::uint32_t& index : matrix.indices) {
      index = column_of[index];
    }
    return matrix;
  }

  const std::vector<MemoryArray>& arrays_;
  const std::string& file_;
};

std::vector<MemoryArray> unpack_arrays(const std::string& file, std::string archive,
                                       std::vector<std::string>& left_out) {
  std::vector<MemoryArray> arrays;
  std::exception_ptr odd_type;
  for (auto& [member, bytes] : unzip(file, std::exchange(archive, {}))) {
    if (member.starts_with("xl/") || member == "content.xml") {
      throw InputError(file, "this is a spreadsheet of another kind than .xlsx",
                       "Save it as .xlsx or CSV.");
    }
    if (member.ends_with(".npy")) {
      const std::string name = member.substr(0, member.size() - 4);
      try {
        NpyContents found =
            parse_npy(name, std::move(bytes), fmt::format("{}, array {}", file, quote(name)));
        std::ranges::move(found.arrays, std::back_inserter(arrays));
        std::ranges::move(found.left_out, std::back_inserter(left_out));
      } catch (const NpyTypeError&) {
        odd_type = std::current_exception();
        left_out.push_back(name);
      }
    }
  }
  if (odd_type && arrays.size() < 2) {  // It must have been the inputs or the targets.
    std::rethrow_exception(odd_type);
  }
  if (arrays.empty()) {
    throw InputError(file, "this is a ZIP archive without NumPy arrays", "Unpack it with unzip.");
  }
  return arrays;
}

}  // namespace

std::unique_ptr<Source> open_npz(const std::string& file, std::string bytes,
                                 const ReadOptions& options) {
  std::vector<std::string> left_out;
  std::vector<MemoryArray> arrays = unpack_arrays(file, std::move(bytes), left_out);
  if (const SparseParts parts(arrays, file); parts.are_there()) {
    return open_memory_arrays(file, "SciPy NPZ", {parts.assemble()}, options);
  }
  std::unique_ptr<Source> source = open_memory_arrays(file, "NPZ", std::move(arrays), options);
  warn_of_unread(*source, left_out, "real numbers and strings");
  return source;
}

}  // namespace mlptrain
