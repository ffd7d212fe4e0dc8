#include <fmt/format.h>

#include <cmath>

#include "base/text.hpp"
#include "data/classes.hpp"
#include "data/words.hpp"
#include "formats/files.hpp"
#include "formats/parquet/helper.hpp"
#include "formats/readers.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

class ParquetSource final : public ArraySource {
  using Kind = parquet_helper::Kind;
  using Fault = parquet_helper::Fault;

 public:
  ParquetSource(const std::filesystem::path& path, const ReadOptions& options,
                std::shared_ptr<parquet_helper::IdleHelper> idle)
      : ArraySource(shown(path)),
        idle_(std::move(idle)),
        helper_(idle_ && idle_->helper ? std::move(idle_->helper)
                                       : std::make_unique<parquet_helper::Helper>("read", name_)) {
    set_missing_codes(MissingCodes(options.missing_values));
    exchange({.path = std::filesystem::absolute(path)},
             [&] { contents_ = channel_.receive<parquet_helper::Contents>(); });
    if (contents_.columns.empty() || contents_.columns.size() > most_columns) {
      throw InputError(name_,
                       fmt::format("it has {}", count_of(contents_.columns.size(), "column")),
                       fmt::format("Give it from 1 to {}.", with_commas(most_columns)));
    }
    // No real table has hundreds of cells in each byte.
    check_zip_bomb(
        name_, static_cast<double>(std::filesystem::file_size(path)),
        static_cast<double>(contents_.rows) * static_cast<double>(contents_.columns.size()));
    for (const parquet_helper::Column& column : contents_.columns) {
      fields_.push_back({.name = column.name,
                         .rows = contents_.rows,
                         .is_auxiliary = column.is_index,
                         .is_text = column.kind == Kind::words || column.kind == Kind::time,
                         .is_identifier = column.kind == Kind::time,
                         .is_float32 = column.kind == Kind::float32});
    }
    classify_words();
  }

  ~ParquetSource() override {
    if (idle_) {
      idle_->helper = std::move(helper_);
    }
  }

  [[nodiscard]] std::string format() const override { return "Parquet"; }
  [[nodiscard]] bool has_header() const override { return true; }
  [[nodiscard]] bool can_seek() const override { return true; }
  [[nodiscard]] std::string word(size_t field, double cell) const override {
    const Kind kind = contents_.columns[field].kind;
    if (kind == Kind::boolean) {
      return cell != 0 ? "True" : "False";  // As pandas writes them to a text file.
    }
    return kind == Kind::words ? words_.at(cell) : Source::word(field, cell);
  }

 private:
  // Sends a question, and takes the answer unless it is a fault.
  void exchange(const parquet_helper::Request& request, const auto& take) {
    parquet_helper::Reply reply{Fault::damaged, "its reader ended"};
    try {
      channel_.send(request);
      if (reply = channel_.receive<parquet_helper::Reply>(); reply.fault == Fault::none) {
        take();
        return;
      }
    } catch (const parquet_helper::Disconnected&) {
      reply.fault = Fault::damaged;
    }
    idle_.reset();  // The helper ends at a fault.
    if (reply.fault == Fault::encrypted) {
      throw InputError(name_, "this Parquet file is encrypted", "Save a copy without encryption.");
    }
    if (reply.fault == Fault::too_large) {
      throw InputError(name_, "a part of it is too large for memory",
                       "If it is not damaged, save it with smaller row groups.");
    }
    throw InputError(
        name_, fmt::format("this Parquet file is cut short or damaged ({})", quote(reply.detail)),
        "Copy the file again.");
  }

  void fetch(const parquet_helper::Request& request) {
    cells_.resize(request.rows * request.columns.size());
    exchange(request, [&] {
      block_words_ = channel_.receive<std::vector<std::string>>();
      channel_.receive_bytes(std::as_writable_bytes(std::span(cells_)));
    });
  }

  // By their first cells, as in a text file.
  void classify_words() {
    constexpr size_t sampled_rows = 200;
    for (size_t field = 0; field < fields_.size(); ++field) {
      if (contents_.columns[field].kind == Kind::words) {
        fetch({0, std::min(sampled_rows, contents_.rows), {field}});
        std::vector<std::string> cells;
        for (const double cell : cells_) {
          cells.push_back(std::isnan(cell) ? "" : block_words_[static_cast<size_t>(cell)]);
        }
        fields_[field].na_is_word = look_like_codes(cells);
        std::erase_if(cells, is_missing);
        fields_[field].is_text =
            cells.empty() || !std::ranges::all_of(cells, [](const std::string& cell) {
              return label_value(cell).has_value();
            });
        fields_[field].is_identifier =
            fields_[field].is_text && look_like_identifiers(std::move(cells));
      }
    }
  }

  void fill(std::span<const ColumnSlice> picks, size_t first, Block block) override {
    parquet_helper::Request request{first, block.rows};
    for (const ColumnSlice& pick : picks) {
      if (contents_.columns[pick.field].kind == Kind::nested) {
        throw InputError(
            name_,
            fmt::format("the column {} is nested: each cell holds a list, a map or a record",
                        quote(fields_[pick.field].name)),
            "Give each number a column of its own, or name the other columns in "
            "data.inputs and data.targets.");
      }
      request.columns.push_back(pick.field);
    }
    fetch(request);
    const double* cell = cells_.data();
    for (const ColumnSlice& pick : picks) {
      const bool has_words = contents_.columns[pick.field].kind == Kind::words;
      for (size_t row = 0; row < block.rows; ++row, ++cell) {
        block.row(row)[pick.slot] =
            has_words && !std::isnan(*cell) ? from_word(pick, *cell) : *cell;
      }
    }
  }

  double from_word(const ColumnSlice& pick, double index) {
    const std::string& text = block_words_[static_cast<size_t>(index)];
    if (pick.as_word) {
      return words_.index_of(trim(text), fields_[pick.field].na_is_word);
    }
    const double value =
        is_missing(text) || codes_.has_word(text) ? NAN : label_value(text).value_or(INFINITY);
    if (std::isinf(value) && !first_text_) {
      first_text_ = text;
    }
    return value;
  }

  std::shared_ptr<parquet_helper::IdleHelper> idle_;
  std::unique_ptr<parquet_helper::Helper> helper_;
  const parquet_helper::Channel& channel_ = helper_->channel();
  parquet_helper::Contents contents_;
  std::vector<double> cells_;  // [column][row]
  std::vector<std::string> block_words_;
  StringPool words_;
};

}  // namespace

std::unique_ptr<Source> open_parquet(const std::filesystem::path& path, const ReadOptions& options,
                                     std::shared_ptr<parquet_helper::IdleHelper> idle) {
  return std::make_unique<ParquetSource>(path, options, std::move(idle));
}

}  // namespace mlptrain
