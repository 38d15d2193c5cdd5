if(WIN32)
  set(LIBBLOOM_SHARED_NAME libbloom-2.dll)
elseif(APPLE)
  set(LIBBLOOM_SHARED_NAME libbloom.2.0.dylib)
  set(LIBBLOOM_SONAME @rpath/libbloom.2.dylib)
else()
  set(LIBBLOOM_SHARED_NAME libbloom.so.2.0)
  set(LIBBLOOM_SONAME libbloom.so.2)
endif()

# Defines libbloom::shared and libbloom::static. Arguments after the three folders go to add_library.
function(libbloom_import library_folder shared_folder include_folder)
  add_library(libbloom::shared SHARED IMPORTED ${ARGN})
  set_target_properties(libbloom::shared PROPERTIES
    IMPORTED_LOCATION "${shared_folder}/${LIBBLOOM_SHARED_NAME}"
    IMPORTED_SONAME "${LIBBLOOM_SONAME}"
    INTERFACE_INCLUDE_DIRECTORIES "${include_folder}")
  if(WIN32)
    set_target_properties(libbloom::shared PROPERTIES IMPORTED_IMPLIB "${library_folder}/libbloom.dll.a")
  endif()

  add_library(libbloom::static STATIC IMPORTED ${ARGN})
  set_target_properties(libbloom::static PROPERTIES
    IMPORTED_LOCATION "${library_folder}/libbloom.a"
    INTERFACE_LINK_LIBRARIES m
    INTERFACE_INCLUDE_DIRECTORIES "${include_folder}")
endfunction()
