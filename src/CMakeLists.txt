# From the bottom up: a module can use only those before it.

mlptrain_module(base
  SOURCES buffer.cpp checksum.cpp machine.cpp shape.cpp text.cpp threads.cpp version.cpp
  PRIVATE ZLIB::ZLIB)
target_include_directories(mlptrain_base PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(mlptrain_base PRIVATE MLPTRAIN_VERSION="${PROJECT_VERSION}")
target_link_libraries(mlptrain_base PUBLIC fmt::fmt Threads::Threads)

mlptrain_module(parallel
  SOURCES agreement.cpp barrier.cpp communicator.cpp launch.cpp node_memory.cpp pending_sums.cpp
          topology.cpp
  USES base
  PRIVATE MPI::MPI_C)
target_compile_definitions(mlptrain_parallel PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)

mlptrain_module(kernels
  SOURCES backend.cpp reference.cpp
          fused/fused.cpp fused/layout.cpp fused/pass.cpp
          onednn/layout.cpp onednn/onednn.cpp onednn/pass.cpp onednn/primitives.cpp
          simd/adam.cpp simd/arrays.cpp simd/loss.cpp simd/panel.cpp simd/product.cpp
          simd/target.cpp
  USES base
  PRIVATE mlptrain::onednn OpenMP::OpenMP_CXX PkgConfig::Highway)
# Each of these includes itself once for every vector target.
file(GLOB simd_sources kernels/simd/*.cpp)
set_source_files_properties(${simd_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  # Checks of addresses stay. With the others, its unrolled tiles take over eight minutes to compile.
  set_source_files_properties(kernels/simd/product.cpp PROPERTIES
    COMPILE_OPTIONS "-fno-sanitize=undefined;-fno-sanitize-address-use-after-scope")
endif()

mlptrain_module(data
  SOURCES borehole.cpp classes.cpp field_index.cpp locate.cpp order.cpp permutation.cpp row_files.cpp
          row_reader.cpp sampler.cpp schema.cpp selection.cpp source.cpp survey.cpp table.cpp
  USES base)

mlptrain_module(model
  SOURCES model.cpp predictor.cpp scaling.cpp score.cpp
  USES data kernels)

mlptrain_module(train
  SOURCES deployment.cpp exchange.cpp loop.cpp optimizer.cpp replica.cpp sum_tree.cpp
          summing_exchange.cpp trainer.cpp tree_exchange.cpp updater.cpp
  USES model parallel)

mlptrain_module(formats
  SOURCES byte_stream.cpp convert.cpp envelope.cpp files.cpp idx.cpp job_file.cpp model_file.cpp
          open.cpp output_file.cpp table_writer.cpp
          hdf5/array_file.cpp hdf5/arrays.cpp hdf5/reader.cpp hdf5/writer.cpp
          text/cells.cpp text/delimited.cpp text/dialect.cpp text/lines.cpp
  USES train
  PRIVATE HDF5::HDF5 ZLIB::ZLIB)

mlptrain_module(config
  SOURCES config.cpp describe.cpp keys.cpp kinds.cpp members.cpp value.cpp
  USES train
  PRIVATE tomlplusplus::tomlplusplus)

mlptrain_module(run
  SOURCES apply.cpp cataloguing.cpp checkpoints.cpp dataset.cpp destination.cpp first_model.cpp
          folder.cpp keeper.cpp lock.cpp metrics_log.cpp plan.cpp record.cpp run.cpp
          shard_feed.cpp shared_table.cpp summary.cpp
  USES config formats
  PRIVATE nlohmann_json::nlohmann_json)

mlptrain_module(job
  SOURCES forecast.cpp group.cpp job.cpp ledger.cpp ranking.cpp roster.cpp step_time.cpp
  USES run)

mlptrain_module(cli
  SOURCES config_file.cpp console.cpp convert.cpp dispatch.cpp evaluate.cpp inspect.cpp keys.cpp
          plan.cpp predict.cpp print.cpp scheduler.cpp signals.cpp train.cpp watchdog.cpp
  USES job
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(mlptrain cli/main.cpp)
target_link_libraries(mlptrain PRIVATE mlptrain_cli)
set_target_properties(mlptrain PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
mlptrain_compile_options(mlptrain)
