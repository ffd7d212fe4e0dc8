mlptrain_module(USES nn)

mlptrain_optional_package(data Utf8proc libutf8proc PUBLIC
  "This build has no utf8proc, and will take two Unicode spellings of a word for two words.")
