#include "formats/excel/package.hpp"

#include <expat.h>
#include <fmt/format.h>
#include <zip.h>

#include <exception>
#include <vector>

#include "base/text.hpp"
#include "formats/byte_stream.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain::excel {
namespace {

std::string_view without_prefix(std::string_view name) {
  return name.substr(name.find(':') + 1);
}

// Expat is C, so what a handler throws waits here until it has returned.
struct Parsing {
  const XmlHandlers& handlers;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser{XML_ParserCreate(nullptr),
                                                                 XML_ParserFree};
  std::string text;
  std::exception_ptr thrown;

  static void guard(void* own, const auto& work) {
    Parsing& parsing = *static_cast<Parsing*>(own);
    try {
      if (!parsing.thrown) {
        work(parsing);
      }
    } catch (...) {
      parsing.thrown = std::current_exception();
      XML_StopParser(parsing.parser.get(), XML_FALSE);
    }
  }

  void connect() {
    XML_SetUserData(parser.get(), this);
    XML_SetStartElementHandler(parser.get(),
                               [](void* own, const char* name, const char** attributes) {
                                 guard(own, [&](Parsing& parsing) {
                                   parsing.text.clear();
                                   parsing.handlers.open({without_prefix(name), attributes});
                                 });
                               });
    XML_SetCharacterDataHandler(parser.get(), [](void* own, const char* more, int size) {
      guard(own, [&](Parsing& parsing) { parsing.text.append(more, size); });
    });
    XML_SetEndElementHandler(parser.get(), [](void* own, const char* name) {
      guard(own, [&](Parsing& parsing) {
        if (parsing.handlers.close) {
          parsing.handlers.close(without_prefix(name), parsing.text);
        }
      });
    });
    // No workbook declares entities, which could expand without bound.
    XML_SetStartDoctypeDeclHandler(
        parser.get(), [](void* own, const char*, const char*, const char*, int) {
          XML_StopParser(static_cast<Parsing*>(own)->parser.get(), XML_FALSE);
        });
  }
};

}  // namespace

std::string_view Tag::operator[](std::string_view attribute) const {
  for (const char** pair = attributes_; *pair != nullptr; pair += 2) {
    if (without_prefix(pair[0]) == attribute) {
      return pair[1];
    }
  }
  return "";
}

Package::Package(std::string name, std::string_view bytes)
    : name_(std::move(name)),
      packed_bytes_(static_cast<double>(bytes.size())),
      archive_(nullptr, zip_discard) {
  zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
  archive_.reset(zip_open_from_source(source, ZIP_RDONLY, nullptr));
  if (!archive_) {
    zip_source_free(source);
    refuse("its ZIP archive has no index");
  }
}

bool Package::has(const std::string& part) const {
  return zip_name_locate(archive_.get(), part.c_str(), ZIP_FL_NOCASE) >= 0;
}

void Package::refuse(const std::string& detail) const {
  throw InputError(name_, fmt::format("this workbook is cut short or damaged: {}", detail),
                   "Copy the file again, or open it in Excel and save it.");
}

void Package::count_unpacked(size_t bytes) {
  unpacked_bytes_ += static_cast<double>(bytes);
  check_zip_bomb(name_, packed_bytes_, unpacked_bytes_);
}

void Package::parse(const std::string& part, const XmlHandlers& handlers) {
  zip_stat_t entry{};
  zip_stat(archive_.get(), part.c_str(), ZIP_FL_NOCASE, &entry);
  if (entry.encryption_method != ZIP_EM_NONE) {
    throw InputError(name_, "this workbook is encrypted", "Save a copy without a password.");
  }
  check_zip_bomb(name_, packed_bytes_, static_cast<double>(entry.size));
  check_room(name_, 2 * static_cast<double>(entry.size));
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> member(
      zip_fopen(archive_.get(), part.c_str(), ZIP_FL_NOCASE), zip_fclose);
  Parsing parsing{handlers};
  parsing.connect();
  std::vector<char> chunk(size_t{1} << 16);
  for (zip_int64_t size = 1; size > 0;) {
    size = member ? zip_fread(member.get(), chunk.data(), chunk.size()) : -1;
    const bool is_sound =
        size >= 0 && XML_Parse(parsing.parser.get(), chunk.data(), static_cast<int>(size),
                               size == 0 ? 1 : 0) == XML_STATUS_OK;
    if (parsing.thrown) {
      std::rethrow_exception(parsing.thrown);
    }
    if (!is_sound) {
      refuse(fmt::format("{} cannot be read", quote(part)));
    }
    count_unpacked(size);
  }
}

}  // namespace mlptrain::excel
