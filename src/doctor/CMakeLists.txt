mlptrain_module(USES linalg PRIVATE ${CMAKE_DL_LIBS})
