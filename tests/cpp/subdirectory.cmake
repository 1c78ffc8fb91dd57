# A parent project gets princomp's target, and none of its files in its own installation.
file(REMOVE_RECURSE parent)
execute_process(COMMAND ${CMAKE_COMMAND} -S ${SOURCE}/cpp/examples -B parent -G ${GENERATOR}
                        -DCMAKE_CXX_COMPILER=${COMPILER} -DPRINCOMP_SOURCE=${SOURCE}
                        -DCMAKE_DISABLE_FIND_PACKAGE_Python=ON COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${CMAKE_COMMAND} --install parent --prefix parent/prefix
                COMMAND_ERROR_IS_FATAL ANY)
file(GLOB_RECURSE installed parent/prefix/*)
if(installed)
  message(FATAL_ERROR "The parent project installed ${installed}")
endif()
