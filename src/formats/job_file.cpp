#include "formats/job_file.hpp"

#include <numeric>

#include "formats/envelope.hpp"

namespace mlptrain {
namespace {

// Each field is one dataset with an entry for every member, so that the file has few objects. Both
// directions go through this list, in this order.
template <class Members, class Columns>
void for_each_field(Members& members, const Columns& columns) {
  columns.numbers(
      members, "stage", [](auto& member) -> auto& { return member.stage; });
  columns.texts(
      members, "reason", [](auto& member) -> auto& { return member.reason; });
  columns.numbers(
      members, "ranks", [](auto& member) -> auto& { return member.ranks; });
  columns.numbers(
      members, "threads", [](auto& member) -> auto& { return member.threads; });
  columns.texts(
      members, "backend", [](auto& member) -> auto& { return member.backend; });
  columns.lists(
      members, "metrics", [](auto& member) -> auto& { return member.metrics; });
  for_each_counter([&](const std::string& name, auto counter) {
    columns.numbers(
        members, name, [=](auto& member) -> auto& { return member.training.counters.*counter; });
  });
  columns.lists(
      members, "parameters", [](auto& member) -> auto& { return member.training.parameters; });
  columns.lists(
      members, "first_moments",
      [](auto& member) -> auto& { return member.training.first_moments; });
  columns.lists(
      members, "second_moments",
      [](auto& member) -> auto& { return member.training.second_moments; });
  columns.lists(
      members, "best_parameters",
      [](auto& member) -> auto& { return member.training.best_parameters; });
}

template <class Field>
using FieldType = std::remove_cvref_t<std::invoke_result_t<Field, MemberState&>>;

struct ColumnWriter {
  hdf5::Writer& file;

  template <class Field>
  void numbers(const std::vector<MemberState>& members, const std::string& name,
               Field field) const {
    std::vector<Stored<FieldType<Field>>> values(members.size());
    std::transform(members.begin(), members.end(), values.begin(), field);
    file.write("/job/" + name, std::span(std::as_const(values)));
  }

  template <class Field>
  void texts(const std::vector<MemberState>& members, const std::string& name, Field field) const {
    std::vector<std::string> values(members.size());
    std::transform(members.begin(), members.end(), values.begin(), field);
    file.write_texts("/job/" + name, values);
  }

  template <class Field>
  void lists(const std::vector<MemberState>& members, const std::string& name, Field field) const {
    numbers(members, name + "/lengths",
            [&](const MemberState& member) { return field(member).size(); });
    FieldType<Field> values;
    for (const MemberState& member : members) {
      values.insert(values.end(), field(member).begin(), field(member).end());
    }
    if (!values.empty()) {
      file.write("/job/" + name + "/values", std::span(std::as_const(values)));
    }
  }
};

struct ColumnReader {
  hdf5::Reader& file;

  template <class Field>
  void numbers(std::vector<MemberState>& members, const std::string& name, Field field) const {
    std::vector<Stored<FieldType<Field>>> values(members.size());
    file.read("/job/" + name, std::span(values));
    for (size_t i = 0; i < members.size(); ++i) {
      field(members[i]) = static_cast<FieldType<Field>>(values[i]);
    }
  }

  template <class Field>
  void texts(std::vector<MemberState>& members, const std::string& name, Field field) const {
    std::vector<std::string> values = file.read_texts("/job/" + name);
    values.resize(members.size());
    for (size_t i = 0; i < members.size(); ++i) {
      field(members[i]) = values[i];
    }
  }

  template <class Field>
  void lists(std::vector<MemberState>& members, const std::string& name, Field field) const {
    std::vector<std::int64_t> lengths(members.size());
    file.read("/job/" + name + "/lengths", std::span(lengths));
    FieldType<Field> values(std::accumulate(lengths.begin(), lengths.end(), std::int64_t{0}));
    if (!values.empty()) {
      file.read("/job/" + name + "/values", std::span(values));
    }
    auto next = values.begin();
    for (size_t i = 0; i < members.size(); next += lengths[i++]) {
      field(members[i]).assign(next, next + lengths[i]);
    }
  }
};

}  // namespace

std::string encode_job(const std::vector<MemberState>& members) {
  hdf5::Writer file;
  write_heading(file, "job");
  for_each_field(members, ColumnWriter{file});
  return seal(file);
}

std::vector<MemberState> read_job_file(const std::filesystem::path& path, size_t members) {
  hdf5::Reader file(path);
  if (read_heading(file).kind != "job") {
    file.fail("it is not the checkpoint of a sweep or ensemble");
  }
  std::vector<MemberState> states(members);
  for_each_field(states, ColumnReader{file});
  check_seal(file);
  return states;
}

}  // namespace mlptrain
