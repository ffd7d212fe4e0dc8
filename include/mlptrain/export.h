#pragma once

/* Marks what the shared library offers. All else in it is hidden. */
#define MLPTRAIN_PUBLIC __attribute__((visibility("default")))
