# CPack runs this on the staged files, before it packs them.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()
file(GLOB_RECURSE staged ${CPACK_TEMPORARY_DIRECTORY}/*)

set(pages ${staged})
list(FILTER pages INCLUDE REGEX "/man1/[^/]+\\.1$")
execute_process(COMMAND gzip -9n ${pages} COMMAND_ERROR_IS_FATAL ANY)

# CPack's own search for dependencies would take in the modules, and make every user install CUDA and MPI.
set(binaries ${staged})
list(FILTER binaries INCLUDE REGEX "/(bin|libexec)/[^/]+$|/lib[^/]+\\.so[.0-9]*$")
list(FILTER binaries EXCLUDE REGEX "/libgramian_(cuda|mpi)\\.so$")
file(WRITE ${CPACK_TOPLEVEL_DIRECTORY}/debian/control "")
file(MAKE_DIRECTORY ${CPACK_TEMPORARY_DIRECTORY}/DEBIAN)  # it marks the root against which $ORIGIN is read
execute_process(COMMAND dpkg-shlibdeps -O --ignore-missing-info --warnings=0 ${binaries}
                WORKING_DIRECTORY ${CPACK_TOPLEVEL_DIRECTORY}
                OUTPUT_VARIABLE found OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE status)
file(REMOVE_RECURSE ${CPACK_TEMPORARY_DIRECTORY}/DEBIAN)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "dpkg-shlibdeps (Debian: dpkg-dev) could not list the dependencies: ${status}")
endif()
string(REPLACE "shlibs:Depends=" "" found "${found}")
set(CPACK_DEBIAN_PACKAGE_DEPENDS "${found}, libopenblas0-openmp")
