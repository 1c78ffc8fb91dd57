# A kernel object may define nothing that the linker could share with another CPU level, and may
# have no static initialiser: either would run its instructions on a CPU that lacks them.
execute_process(COMMAND ${NM} --demangle --defined-only ${OBJECT}
                OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE "[][;]" "" listing "${listing}")
string(REGEX MATCHALL "[^\n]* ([TWVDRBu] |t _GLOBAL__sub_I)[^\n]*" shared "${listing}")
if(NOT shared MATCHES "${LEVEL}::table")
  message(FATAL_ERROR "The kernel table is missing from ${OBJECT}")
endif()
list(FILTER shared EXCLUDE REGEX "${LEVEL}::|DW.ref.__gxx_personality")
if(shared)
  message(FATAL_ERROR "Symbols outside the ${LEVEL} namespaces: ${shared}")
endif()
