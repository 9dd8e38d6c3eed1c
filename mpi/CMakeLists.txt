pkg_check_modules(OMPI IMPORTED_TARGET ompi-c)
if(NOT OMPI_FOUND)
  message(STATUS "No Open MPI: this build will not train under mpirun")
  return()
endif()

# The library loads this module with dlopen, and only when it is asked to join an MPI job.
add_library(paddle_lite_mpi MODULE mpi_communicator.cc)
target_link_libraries(paddle_lite_mpi PRIVATE paddle_lite_options paddle_lite PkgConfig::OMPI)
target_link_options(paddle_lite_mpi PRIVATE LINKER:--no-undefined)
