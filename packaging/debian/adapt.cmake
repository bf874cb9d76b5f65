# CPack runs this on the staged files. For a .deb, it puts them where and how Debian wants them.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
    return()
endif()
set(share "${CPACK_TEMPORARY_DIRECTORY}/usr/share")

# Debian's libraries need no search path, and through one dpkg-shlibdeps would overlook LLVM's.
file(GLOB programs "${CPACK_TEMPORARY_DIRECTORY}/usr/bin/*")
foreach(program IN LISTS programs)
    file(RPATH_REMOVE FILE "${program}")
endforeach()

file(RENAME "${share}/zsh/site-functions" "${share}/zsh/vendor-completions")
file(GLOB pages "${share}/man/man1/*.1")
execute_process(COMMAND gzip --best --no-name ${pages} COMMAND_ERROR_IS_FATAL ANY)
file(REMOVE "${share}/doc/hone/debian-run.txt")
file(COPY_FILE "${CMAKE_CURRENT_LIST_DIR}/copyright" "${share}/doc/hone/copyright")
