#include "data/vocabulary.hpp"

namespace mlptrain {

Vocabulary vocabulary_of(const Schema& schema, const TextInputs& text_inputs, bool classifies) {
  Vocabulary vocabulary;
  size_t slot = 0;
  for (const Variable& input : schema.inputs) {
    if (!input.categories.empty()) {
      vocabulary.emplace(slot, input.categories);
    } else if (const auto text = text_inputs.find(input.name); text != text_inputs.end()) {
      vocabulary.emplace(slot, text->second);
    }
    slot += input.width;
  }
  if (!schema.classes.empty()) {
    vocabulary.emplace(slot, schema.classes);
  } else if (classifies) {
    vocabulary.emplace(slot, Classes::limit);
  }
  return vocabulary;
}

}  // namespace mlptrain
