# Writes OUTPUT, the definition of hone::embeddedFiles(), from FILES (relative to ROOT).
set(entries "")
foreach(path IN LISTS FILES)
    file(READ ${ROOT}/${path} text)
    string(APPEND entries "        {\"${path}\", R\"hone_file(${text})hone_file\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"engine/support/embedded_files.h\"

const std::vector<hone::EmbeddedFile>& hone::embeddedFiles() {
    static const std::vector<EmbeddedFile> files = {
${entries}    };
    return files;
}
")
