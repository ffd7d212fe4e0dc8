#pragma once

#include <netcdf.h>

#include <array>
#include <string>

namespace mlptrain {

using NetcdfName = std::array<char, NC_MAX_NAME + 1>;

struct NetcdfFile {
  NetcdfFile() = default;
  NetcdfFile(const NetcdfFile&) = delete;
  NetcdfFile& operator=(const NetcdfFile&) = delete;
  ~NetcdfFile() { nc_close(id); }
  int id = -1;
};

struct NetcdfVariable {
  int group;
  int id;
};

/// Empty if the variable has no such text.
inline std::string text_attribute(NetcdfVariable variable, const char* name) {
  nc_type type = 0;
  size_t length = 0;
  nc_inq_att(variable.group, variable.id, name, &type, &length);
  std::string text(type == NC_CHAR ? length : 0, '\0');
  char* own = nullptr;
  if (!text.empty()) {
    nc_get_att_text(variable.group, variable.id, name, text.data());
  } else if (type == NC_STRING && length == 1 &&
             nc_get_att_string(variable.group, variable.id, name, &own) == NC_NOERR) {
    text = own != nullptr ? own : "";
    nc_free_string(1, &own);
  }
  return text.substr(0, text.find('\0'));
}

}  // namespace mlptrain
