option(GRAMIAN_PLOT "Build gramian-plot, which draws the pictures, if PLplot is found" ${PROJECT_IS_TOP_LEVEL})

add_library(gramian_figure STATIC plot/figure.cpp)
target_link_libraries(gramian_figure PUBLIC gramian_support PRIVATE nlohmann_json::nlohmann_json)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER cli_sources EXCLUDE REGEX "/(figure|mpi_module|plot_main).cpp$")  # these have targets of their own
add_executable(gramian_cli ${cli_sources})
set_target_properties(gramian_cli PROPERTIES OUTPUT_NAME gramian)
target_link_libraries(gramian_cli PRIVATE gramian gramian_figure CLI11::CLI11 nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})

if(GRAMIAN_HAS_MPI)
  add_library(gramian_mpi MODULE mpi/mpi_module.cpp)
  target_include_directories(gramian_mpi PRIVATE .. ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(gramian_mpi PRIVATE MPI::MPI_CXX)
  # gramian looks for it beside the library.
  add_dependencies(gramian_cli gramian_mpi)
endif()

if(GRAMIAN_PLOT)
  find_path(GRAMIAN_plplot_INCLUDE plplot.h PATH_SUFFIXES plplot)
  find_library(GRAMIAN_plplot_LIBRARY plplot)
endif()
if(GRAMIAN_PLOT AND GRAMIAN_plplot_INCLUDE AND GRAMIAN_plplot_LIBRARY)
  add_executable(gramian-plot plot/plot_main.cpp)
  target_include_directories(gramian-plot SYSTEM PRIVATE ${GRAMIAN_plplot_INCLUDE})
  target_link_libraries(gramian-plot PRIVATE gramian_figure ${GRAMIAN_plplot_LIBRARY})
  # gramian looks for it in its own folder.
  add_dependencies(gramian_cli gramian-plot)
  include(GNUInstallDirs)
  install(TARGETS gramian-plot)
elseif(GRAMIAN_PLOT)
  message(STATUS "gramian: building without pictures, which need PLplot (libplplot-dev and plplot-driver-cairo)")
endif()
