mlptrain_module(USES nn)

pkg_check_modules(Utf8proc IMPORTED_TARGET GLOBAL libutf8proc)
if(Utf8proc_FOUND)
  target_link_libraries(mlptrain_data PRIVATE PkgConfig::Utf8proc)
  target_compile_definitions(mlptrain_data PUBLIC MLPTRAIN_UTF8PROC)
else()
  message(WARNING "This build has no utf8proc, and will take two Unicode spellings of a word for two words.")
endif()
