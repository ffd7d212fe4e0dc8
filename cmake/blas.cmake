# OpenBLAS, with the LAPACK that it contains. It is opened on first use and not linked: merely loading
# it reserves 128 MB of address space for each core and, in its pthreads build, starts a thread on each.
find_library(OPENBLAS_LIBRARY NAMES libopenblaso.so.0 libopenblas.so.0 openblas
             HINTS ENV OPENBLAS_ROOT PATH_SUFFIXES lib REQUIRED)
