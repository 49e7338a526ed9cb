# cudump_add_plugin(NAME SOURCE...): builds the formatter plug-in NAME.so.
function(cudump_add_plugin name)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE cudump::plugin)
  set_target_properties(${name} PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden)
  if(NOT CUDUMP_SANITIZE)
    # It is loaded before the traced program has chosen its own libstdc++.
    target_link_options(${name} PRIVATE -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL)
  endif()
endfunction()
