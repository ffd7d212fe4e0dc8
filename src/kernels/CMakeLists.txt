mlptrain_module(USES nn PRIVATE mlptrain::onednn OpenMP::OpenMP_CXX PkgConfig::Highway)

# Each of these includes itself once for every vector target.
file(GLOB simd_sources simd/*.cpp)
set_source_files_properties(${simd_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  # Checks of addresses stay. With the others, its unrolled tiles take over eight minutes to compile.
  set_source_files_properties(simd/product.cpp PROPERTIES
    COMPILE_OPTIONS "-fno-sanitize=undefined;-fno-sanitize-address-use-after-scope")
endif()
