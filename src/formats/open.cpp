#include "formats/open.hpp"

#include <fmt/format.h>

#include <array>

#include <algorithm>
#include "data/joined_source.hpp"
#include "formats/hdf5/arrays.hpp"
#include "formats/mat/mat.hpp"
#include "formats/mat4.hpp"
#include "formats/numpy/npy.hpp"
#include "formats/parquet/helper.hpp"
#include "formats/readers.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

using IdleHelper = std::shared_ptr<parquet_helper::IdleHelper>;

struct UnsupportedFormat {
  std::string_view signature;
  const char* what;
  const char* remedy;
};

constexpr std::array<UnsupportedFormat, 10> unsupported_formats{{
    {"\xD0\xCF\x11\xE0", "an Excel workbook that is encrypted or has the old .xls format",
     "Save it as .xlsx without a password, or as CSV."},
    {"ARROW1", "an Arrow file", "Run pandas.read_feather(file).to_csv('data.csv')."},
    {"\x80\x04\x95", "a Python pickle", "Save the arrays in it with numpy.savez."},
    {"\x80\x05\x95", "a Python pickle", "Save the arrays in it with numpy.savez."},
    {"RDX3\n", "an R workspace", "In R, run write.csv(table, 'data.csv')."},
    {"# Created by Octave", "in Octave's text format", "In Octave, run save -v7 data.mat."},
    {"Octave-1-", "in Octave's binary format", "In Octave, run save -v7 data.mat."},
    {"BZh91AY", "packed by bzip2", "Unpack it with bunzip2."},
    {"\xFD\x37zXZ", "packed by xz", "Unpack it with unxz."},
    {"\x28\xB5\x2F\xFD", "packed by Zstandard", "Unpack it with unzstd."},
}};

bool is_mat(std::string_view head) {
  constexpr size_t order_mark_at = 126;
  const std::string_view mark = head.substr(std::min(head.size(), order_mark_at), 2);
  return (head.starts_with("MATLAB ") && (mark == "IM" || mark == "MI")) ||
         mat4_variable_size(head);
}

bool is_classic_netcdf(std::string_view head) {
  return head.starts_with("CDF\x01") || head.starts_with("CDF\x02") || head.starts_with("CDF\x05");
}

bool is_parquet(std::string_view head) {
  // A text's first name may start so too.
  return (head.starts_with("PAR1") || head.starts_with("PARE")) &&
         std::ranges::any_of(head.substr(0, 16), [](unsigned char byte) {
           return byte >= 0x80 || (byte < ' ' && std::isspace(byte) == 0);
         });
}

// The names of a ZIP archive's members stand in it as plain text.
bool is_workbook(std::string_view archive) {
  return archive.rfind("xl/workbook.xml") != std::string_view::npos;
}

// These formats are read by libraries that move about in the file.
std::unique_ptr<Source> open_by_library(const std::filesystem::path& path, const ByteStream& stream,
                                        const ReadOptions& options, const IdleHelper& idle) {
  if (stream.is_gzipped() || !std::filesystem::is_regular_file(path)) {
    throw InputError(stream.name(),
                     "MAT, HDF5, NetCDF and Parquet cannot be read through gzip or a pipe",
                     "Unpack it into a file with gunzip.");
  }
  if (is_parquet(stream.head())) {
    return open_parquet(path, options, idle);
  }
  if (is_mat(stream.head())) {
    return open_mat(path, options);
  }
  return is_classic_netcdf(stream.head()) || is_netcdf4(path) ? open_netcdf({&path, 1}, options)
                                                              : open_hdf5_arrays(path, options);
}

bool is_netcdf(const std::filesystem::path& path) {
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) {
    return false;
  }
  const ByteStream stream(path);
  return !stream.is_gzipped() &&
         (is_classic_netcdf(stream.head()) || (is_hdf5(stream.head()) && is_netcdf4(path)));
}

std::unique_ptr<Source> open_one(const std::filesystem::path& path, const ReadOptions& options,
                                 const IdleHelper& idle) {
  ByteStream stream(path);
  const std::string_view head = stream.head();
  for (const UnsupportedFormat& format : unsupported_formats) {
    if (head.starts_with(format.signature)) {
      throw InputError(stream.name(),
                       fmt::format("this is {}, which mlptrain does not read", format.what),
                       format.remedy);
    }
  }
  if (is_mat(head) || is_hdf5(head) || is_classic_netcdf(head) || is_parquet(head)) {
    return open_by_library(path, stream, options, idle);
  }
  if (head.starts_with(npy_signature)) {
    return open_npy(std::move(stream), options);
  }
  if (head.starts_with("PK\x03\x04")) {
    std::string bytes = stream.read_all();
    return is_workbook(bytes) ? open_workbook(stream.name(), bytes, options)
                              : open_npz(stream.name(), std::move(bytes), options);
  }
  const auto with_codes = [&](std::unique_ptr<Source> source) {
    source->set_missing_codes(MissingCodes(options.missing_values));
    return source;
  };
  if (is_idx(head)) {
    return with_codes(open_idx(std::move(stream)));
  }
  return options.delimiter == 0 && is_libsvm(head) ? with_codes(open_libsvm(std::move(stream)))
                                                   : open_delimited(std::move(stream), options);
}

// NetCDF's own reader joins its files, so that a variable can be repeated along another's
// dimension.
std::unique_ptr<Source> open_joined(std::span<const std::filesystem::path> paths,
                                    ReadOptions options, const IdleHelper& idle) {
  if (paths.size() == 1) {
    return open_one(paths[0], options, idle);
  }
  if (std::ranges::all_of(paths, is_netcdf)) {
    return open_netcdf(paths, options);
  }
  options.keeps_blank_rows = true;
  std::vector<std::unique_ptr<Source>> sources;
  for (const std::filesystem::path& path : paths) {
    sources.push_back(open_one(path, options, idle));
  }
  return join_columns(std::move(sources));
}

}  // namespace

std::unique_ptr<Source> open_data(const std::filesystem::path& path, const ReadOptions& options) {
  return open_one(path, options, nullptr);
}

std::vector<Part> parts_of(const std::vector<std::filesystem::path>& files,
                           const std::vector<std::filesystem::path>& targets_files,
                           const ReadOptions& options) {
  const bool joins = options.combine == Combine::columns;
  const auto idle = std::make_shared<parquet_helper::IdleHelper>();
  const auto opener = [&](const std::vector<std::filesystem::path>& all, size_t i) -> OpenSource {
    ReadOptions own = options;
    own.keeps_blank_rows = options.keeps_blank_rows || !targets_files.empty();
    return [paths = joins ? all : std::vector{all[i]}, own, idle] {
      return open_joined(paths, own, idle);
    };
  };
  std::vector<Part> parts;
  for (size_t i = 0; i < std::min(files.size(), joins ? 1 : SIZE_MAX); ++i) {
    parts.push_back({opener(files, i), targets_files.empty() ? nullptr : opener(targets_files, i)});
    for (const std::vector<std::filesystem::path>* all : {&files, &targets_files}) {
      const std::span own = joins || all->empty() ? std::span(*all) : std::span(&(*all)[i], 1);
      std::ranges::copy(own, std::back_inserter(parts.back().files));
    }
  }
  return parts;
}

}  // namespace mlptrain
