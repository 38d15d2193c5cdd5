# Defines libbloom::shared and libbloom::static. Arguments after the two folders go to add_library.
function(libbloom_import library_folder include_folder)
  add_library(libbloom::shared SHARED IMPORTED ${ARGN})
  set_target_properties(libbloom::shared PROPERTIES
    IMPORTED_LOCATION "${library_folder}/libbloom.so.2.0"
    IMPORTED_SONAME libbloom.so.2
    INTERFACE_INCLUDE_DIRECTORIES "${include_folder}")

  add_library(libbloom::static STATIC IMPORTED ${ARGN})
  set_target_properties(libbloom::static PROPERTIES
    IMPORTED_LOCATION "${library_folder}/libbloom.a"
    INTERFACE_LINK_LIBRARIES m
    INTERFACE_INCLUDE_DIRECTORIES "${include_folder}")
endfunction()
