#include "formats/model_file.hpp"

#include "formats/hdf5/handle.hpp"
#include "formats/output_file.hpp"
#include "mlptrain/error.hpp"
#include "support/files.hpp"

namespace mlptrain::test {
namespace {

class ModelFiles : public InScratchFolder {
 protected:
  const NetworkSpec spec{{3, 5, 2}};
  const Model model{initialise(spec, Init::he, 1),
                    Loss::cross_entropy,
                    {{{"größe", 1}, {"x", 2}}, {{"kind", 1}}, true, {"cat", "dog, large"}},
                    {{1e9, 2, 3}, {0.1, 5, 6}},
                    {{0}, {1}}};
  const TrainingState state{{123, 4.5, 6.5, 7.5, 100, 8.5},
                            initialise(spec, Init::he, 2).parameters,
                            {{"first_moments", initialise(spec, Init::he, 3).parameters},
                             {"second_moments", initialise(spec, Init::he, 4).parameters}},
                            {{"damping", {1e-300}}}};
};

TEST_F(ModelFiles, ComeBackWhole) {
  write_atomically("m.h5", encode_model(model));
  const ModelFile file = read_model_file("m.h5");
  EXPECT_FALSE(file.step);
  EXPECT_EQ(file.blend.first().network.parameters, model.network.parameters);
  EXPECT_EQ(file.blend.first().schema, model.schema);
  EXPECT_EQ(file.blend.first().input_scaling, model.input_scaling);
  EXPECT_EQ(file.blend.first().loss, model.loss);
  EXPECT_EQ(read_array("m.h5", "/layers/1/weight")[7], model.network.parameters[20 + 7]);

  write_atomically("c.h5", encode_checkpoint({123, {{.training = state}}, model}));
  EXPECT_EQ(read_model_file("c.h5").blend.first().network.parameters, state.parameters);
  const TrainingState found = read_checkpoint("c.h5").trials.at(0).training;
  EXPECT_EQ(found.parameters, state.parameters);
  EXPECT_EQ(found.optimizer, state.optimizer);
  EXPECT_EQ(found.optimizer_float64, state.optimizer_float64);
  EXPECT_EQ(found.counters.step, 123);
  EXPECT_EQ(found.counters.loss_sum, 8.5);
}

TEST_F(ModelFiles, OfANewerVersionAreRefused) {
  write_atomically("m.h5", encode_model(model));
  {
    const hdf5::Handle file = H5Fopen("m.h5", H5F_ACC_RDWR, H5P_DEFAULT);
    const std::int64_t newer = format_version + 1;
    H5Awrite(*hdf5::Handle(H5Aopen(*file, "format_version", H5P_DEFAULT)), H5T_NATIVE_INT64,
             &newer);
  }
  EXPECT_THAT(input_error([] { read_model_file("m.h5"); }), HasSubstr("Use a newer mlptrain"));
}

TEST_F(ModelFiles, FromOtherToolsGiveTheirLayers) {
  write_arrays("n.h5", {{"layers/0/weight", {2, 1}, {1, 2}}, {"layers/0/bias", {1, 2}, {3, 4}}});
  EXPECT_THAT(read_network("n.h5").parameters, ElementsAre(1, 2, 3, 4));
  write_arrays("n.h5", {{"layers/0/weight", {1, 2}, {1, 2}}, {"layers/0/bias", {2}, {3, 4}}});
  EXPECT_THAT(input_error([] { read_network("n.h5"); }), HasSubstr("weight [1, 2] and bias [2]"));
}

TEST_F(ModelFiles, AnUnfinishedWriteLeavesTheOldFile) {
  write_atomically("f", "old");
  AtomicFile("f").write("new");
  EXPECT_EQ(read_file("f"), "old");
  EXPECT_THAT(names_in("."), ElementsAre("f"));
}

}  // namespace
}  // namespace mlptrain::test
