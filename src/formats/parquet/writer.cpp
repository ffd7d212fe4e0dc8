#include "base/text.hpp"
#include "data/classes.hpp"
#include "formats/files.hpp"
#include "formats/output_file.hpp"
#include "formats/parquet/helper.hpp"
#include "formats/table_writer.hpp"
#include "formats/text/lines.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

class ParquetWriter final : public TableWriter {
 public:
  ParquetWriter(const std::filesystem::path& path, const OutputTable& table)
      : name_(shown(path)), file_(path), helper_("write", name_) {
    parquet_helper::Layout layout{std::filesystem::absolute(file_.temporary())};
    for (const OutputColumn& column : table.columns) {
      layout.names.push_back(as_utf8(column.name));
    }
    std::ranges::transform(table.labels, std::back_inserter(layout.labels), as_utf8);
    send_or_fail([&](const auto& channel) { channel.send(layout); });
  }

  void write(Block block) override {
    send_or_fail([&](const auto& channel) {
      channel.send(block.rows);
      channel.send_bytes(std::as_bytes(std::span(block.values, block.rows * block.width)));
    });
  }

  void commit() override {
    send_or_fail([&](const parquet_helper::Channel& channel) {
      channel.send(size_t{0});
      if (channel.receive<parquet_helper::Reply>().fault != parquet_helper::Fault::none) {
        throw parquet_helper::Disconnected();
      }
    });
    file_.commit();
  }

 private:
  void send_or_fail(const auto& say) const {
    try {
      say(helper_.channel());
    } catch (const parquet_helper::Disconnected&) {
      throw RunError(name_, "it cannot be written", "Check that the disk has room.");
    }
  }

  std::string name_;
  AtomicFile file_;
  parquet_helper::Helper helper_;
};

}  // namespace

std::unique_ptr<TableWriter> create_parquet(const std::filesystem::path& path,
                                            const OutputTable& table) {
  return std::make_unique<ParquetWriter>(path, table);
}

}  // namespace mlptrain
