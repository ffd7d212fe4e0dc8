#include "formats/hdf5/compound.hpp"

#include "formats/byte_stream.hpp"
#include "formats/text/encoding.hpp"

namespace mlptrain::hdf5 {
namespace {

// HDF5 matches members by name, so a record of one picks it out.
void read_as_record(const Reader& file, const Handle& dataset, const std::string& member,
                    hid_t type, Range rows, void* values) {
  const Handle record = H5Tcreate(H5T_COMPOUND, H5Tget_size(type));
  H5Tinsert(*record, member.c_str(), 0, type);
  file.read_box_as(*record, dataset, member, {&rows, 1}, values);
}

std::vector<std::string> member_texts(const Reader& file, const Handle& dataset,
                                      const std::string& member, const Handle& type, size_t rows) {
  const size_t size = H5Tget_size(*type);
  check_room(file.name(), static_cast<double>(rows) * static_cast<double>(size + 32));
  std::vector<std::string> texts = read_strings(type, rows, [&](void* values) {
    read_as_record(file, dataset, member, *type, {0, rows}, values);
  });
  std::ranges::transform(texts, texts.begin(), as_utf8);
  return texts;
}

// That of h5py.
bool is_complex(const Handle& type) {
  return H5Tget_nmembers(*type) == 2 && H5Tget_member_index(*type, "r") == 0 &&
         H5Tget_member_index(*type, "i") == 1;
}

}  // namespace

std::vector<StoredArray> list_members(const Reader& file, const std::string& path,
                                      std::vector<std::string>& left_out) {
  if (!file.holds_records(path)) {
    return {};
  }
  const Handle dataset = file.open(path);
  const Handle record = H5Dget_type(*dataset);
  const std::vector<size_t> sizes = file.dimensions(path);
  if (sizes.size() != 1 || sizes[0] == 0 || is_complex(record)) {
    return {};
  }
  std::vector<StoredArray> members;
  for (int i = 0; i < H5Tget_nmembers(*record); ++i) {
    const std::unique_ptr<char, herr_t (*)(void*)> name(H5Tget_member_name(*record, i),
                                                        H5free_memory);
    StoredArray array{
        .name = path + '.' + name.get(), .shape = sizes, .is_member = true, .prefix = path + '.'};
    Handle type = H5Tget_member_type(*record, i);
    if (H5Tget_class(*type) == H5T_ARRAY) {
      std::vector<hsize_t> inner(std::max(0, H5Tget_array_ndims(*type)));
      H5Tget_array_dims2(*type, inner.data());
      array.shape.insert(array.shape.end(), inner.begin(), inner.end());
      type = H5Tget_super(*type);
    }
    const H5T_class_t kind = H5Tget_class(*type);
    array.is_float32 = kind == H5T_FLOAT && H5Tget_size(*type) <= 4;
    if (kind == H5T_STRING && array.shape.size() == 1) {
      array.texts = member_texts(file, dataset, name.get(), type, sizes[0]);
    } else if (kind != H5T_INTEGER && kind != H5T_FLOAT && kind != H5T_ENUM) {
      left_out.push_back(array.name);
      continue;
    }
    members.push_back(std::move(array));
  }
  return members;
}

void read_member(const Reader& file, const Handle& dataset, const std::string& member,
                 std::span<const size_t> shape, const Hyperslab& box, double* values) {
  if (shape.size() == 1) {
    read_as_record(file, dataset, member, H5T_NATIVE_DOUBLE, box[0], values);
    return;
  }
  std::vector<Stride> axes(shape.size());
  size_t first = 0;
  size_t step = 1;
  for (size_t axis = shape.size() - 1; axis > 0; step *= shape[axis--]) {
    axes[axis] = {box[axis].size(), step};
    first += box[axis].begin * step;
  }
  axes[0] = {box[0].size(), step};
  const std::vector<hsize_t> inner(shape.begin() + 1, shape.end());
  const Handle type =
      H5Tarray_create2(H5T_NATIVE_DOUBLE, static_cast<unsigned>(inner.size()), inner.data());
  std::vector<double> whole(box[0].size() * step);
  read_as_record(file, dataset, member, *type, box[0], whole.data());
  std::ranges::transform(offsets_of(axes), values, [&](size_t at) { return whole[first + at]; });
}

}  // namespace mlptrain::hdf5
