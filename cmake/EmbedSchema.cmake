# Run with -P: writes the bytes of INPUT into the C++ file OUTPUT, as CommentedSchema().
file(READ ${INPUT} hex HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" escaped ${hex})
file(WRITE ${OUTPUT} "#include \"proto/commented_schema.h\"
std::string_view paddle_lite::CommentedSchema() {
  using namespace std::string_view_literals;
  return \"${escaped}\"sv;
}
")
