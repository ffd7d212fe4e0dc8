// Our files under other people's HDF5, and theirs while they have them open.

#include <fcntl.h>
#include <sys/file.h>

#include "formats/hdf5/reader.hpp"
#include "formats/hdf5/sized_file.hpp"
#include "formats/model_file.hpp"
#include "support/files.hpp"

namespace mlptrain::test {
namespace {

using Hdf5 = InScratchFolder;

std::string kept_model() {
  return encode_model(read_model_file(source_path("tests/fixtures/formats/2/run/model.h5")).blend);
}

// HDF5 refuses to copy an object into a file whose bounds are too old for any part of it.
void expect_format_of_1_8(const fs::path& path) {
  EXPECT_LE(read_file(path).at(8), 2) << "the superblock's version";
  const hdf5::Handle old = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_libver_bounds(*old, H5F_LIBVER_EARLIEST, H5F_LIBVER_V18);
  const hdf5::Handle from = H5Fopen(path.c_str(), H5F_ACC_RDONLY, *old);
  const hdf5::Handle to = H5Fcreate("copy.h5", H5F_ACC_TRUNC, H5P_DEFAULT, *old);
  EXPECT_GE(H5Ocopy(*from, "/", *to, "/copy", H5P_DEFAULT, H5P_DEFAULT), 0);
}

TEST_F(Hdf5, OurFilesHaveTheFormatOf18) {
  write_file("model.h5", kept_model());
  expect_format_of_1_8("model.h5");
  write_file("step.h5", encode_checkpoint(read_checkpoint(
                            source_path("tests/fixtures/formats/2/job/checkpoints/step-1.h5"))));
  expect_format_of_1_8("step.h5");
  hdf5::PreallocatedFile table("table.h5");
  table.lay_out({{"a/x", {1}, true}}, {{"names", {"x"}}});
  table.append(0, std::array<std::byte, 4>{});
  table.commit();
  expect_format_of_1_8("table.h5");
}

// The index of a dataset's chunks is the one structure that has no checksum.
TEST_F(Hdf5, NoFlippedBitInAnIndexChangesAModel) {
  const std::string sound = kept_model();
  constexpr size_t index_bytes = 64;
  size_t indices = 0;
  for (size_t start = sound.find("TREE"); start != std::string::npos && indices < 2;
       start = sound.find("TREE", start + 1), ++indices) {
    // Bytes 8 to 23 point to neighbours, which no reader follows.
    for (size_t bit = 0; bit < 8 * index_bytes; bit += bit == 63 ? 129 : 1) {
      std::string bytes = sound;
      bytes[start + bit / 8] = static_cast<char>(bytes[start + bit / 8] ^ (1 << bit % 8));
      write_file("m.h5", bytes);
      input_error(
          [&] { EXPECT_TRUE(encode_model(read_model_file("m.h5").blend) == sound) << bit; });
    }
  }
  EXPECT_EQ(indices, 2);
}

TEST_F(Hdf5, AFileThatTheHostHasOpenIsRead) {
  write_file("m.h5", kept_model());
  for (const unsigned mode : {H5F_ACC_RDONLY, H5F_ACC_RDWR}) {
    const hdf5::Handle access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fclose_degree(*access, mode == H5F_ACC_RDWR ? H5F_CLOSE_SEMI : H5F_CLOSE_DEFAULT);
    const hdf5::Handle host = H5Fopen("m.h5", mode, *access);
    EXPECT_EQ(input_error([] { read_model_file("m.h5"); }), "no error");
    EXPECT_GT(H5Aexists(*host, "kind"), 0);
  }
  const hdf5::Handle left_open =
      H5Gopen2(*hdf5::Handle(H5Fopen("m.h5", H5F_ACC_RDONLY, H5P_DEFAULT)), "/layers", H5P_DEFAULT);
  EXPECT_EQ(input_error([] { read_model_file("m.h5"); }), "no error");
}

TEST_F(Hdf5, AFileThatAnotherProgramIsWritingIsNotCalledDamaged) {
  write_file("m.h5", kept_model().substr(0, 500));
  const int writer = open("m.h5", O_RDWR);
  ASSERT_EQ(flock(writer, LOCK_EX), 0);
  EXPECT_THAT(input_error([] { read_model_file("m.h5"); }),
              AllOf(HasSubstr("open for writing"), Not(HasSubstr("damaged"))));
  close(writer);
}

}  // namespace
}  // namespace mlptrain::test
