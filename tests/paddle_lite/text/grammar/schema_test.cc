#include <fmt/format.h>

#include "tests/paddle_lite/text/grammar/grammar_test.h"

namespace paddle_lite::grammar {
namespace {

void ExpectSchema(const std::string& schema, const Texts& fitting, const Texts& others) {
  SCOPED_TRACE(schema);
  ExpectTexts(SchemaMatcher(schema), fitting, others);
}

void ExpectFormat(const std::string& format, Texts fitting, Texts others) {
  for (Texts* texts : {&fitting, &others}) {
    for (std::string& text : *texts) text = fmt::format("\"{}\"", text);
  }
  ExpectSchema(fmt::format(R"({{"format": "{}"}})", format), fitting, others);
}

void ExpectSchemaRefused(const std::string& schema, const std::string& message) {
  EXPECT_THAT(RefusalOf([&] { SchemaMatcher(schema); }), testing::HasSubstr(message));
}

TEST(SchemaTest, AnyJsonHasAtMostOneSpaceAfterCommasAndColons) {
  ExpectSchema("{}", {R"({"a": [1,-2.5e-3, null],"b":{}})", "true", "[]"},
               {" 1", "1 ", "[ 1]", "[1 ]", "[1,  2]", "[1,]", "{\"a\" :1}", "[1,\n2]", "01", "1.",
                "1e999", std::string(21, '1'), "0." + std::string(21, '1')});
  ExpectSchema(R"({"type": "integer", "nullable": true})", {"-3", "null"}, {"1.5", "\"1\""});
}

TEST(SchemaTest, StringsAreCountedInCharactersAndHaveNoLoneSurrogates) {
  ExpectSchema(R"({"minLength": 2, "maxLength": 2})",
               {R"("é😀")", R"("\ud83d\uDE00\n")", R"("\u0041\/")"},
               {R"("\ud83d\ude00")", R"("abc")", "\"a\n\"", R"("a\x")"});
  ExpectStopsAtLastByte(SchemaMatcher("{}"),
                        {R"("\udc)", R"("\ud83d")", R"("\ud83d\u0)", R"("\ud83d\udb)"});
  ExpectSchema(R"({"minLength": 3, "maxLength": 2000000000})", {'"' + std::string(5000, 'a') + '"'},
               {"\"aa\""});
}

TEST(SchemaTest, PatternsSearchTheUnescapedString) {
  ExpectSchema(R"({"pattern": "é\n"})", {R"("aé\nb")", R"("\u00e9\u000A")"}, {R"("é\\n")"});
  ExpectStopsAtLastByte(
      SchemaMatcher(R"({"pattern": "^(aaa)*b?$", "minLength": 2, "maxLength": 5})"),
      {"\"b", "\"aaaa", "\"\"", "\"\\"});
}

TEST(SchemaTest, Formats) {
  ExpectFormat("date", {"2024-02-29", "2000-02-29", "2023-12-31"},
               {"2023-02-29", "1900-02-29", "2024-04-31", "0000-01-01"});
  ExpectFormat("date-time", {"2024-01-31T23:59:59.5+05:30"},
               {"2024-01-31T24:00:00Z", "2024-01-31T10:00:00"});
  ExpectFormat("duration", {"P1Y2M3DT4H5M6S", "P2W", "PT1M"}, {"P", "P1DT", "P1W1D"});
  ExpectFormat("email", {"a.b+c@d-e.org"}, {"a..b@c.org", "a@-b.org", "a@b"});
  ExpectFormat("hostname", {"a-1.example"}, {"a-.b", std::string(64, 'a')});
  ExpectFormat("ipv4", {"10.0.255.1"}, {"10.0.256.1", "01.0.0.1"});
  ExpectFormat("ipv6", {"::", "1::8", "::ffff:1.2.3.4", "1:2:3:4:5:6:7:8"},
               {"1::2::3", "1:2:3:4:5:6:7::8", ":1"});
  ExpectFormat("uri", {"https://a.org:80/b%20c?d#e", "urn:x:y"}, {"a b:c", "/path", "http://a/%2"});
  ExpectFormat("uuid4", {"01234567-89ab-4def-8123-456789ABCDEF"},
               {"01234567-89ab-1def-8123-456789abcdef"});
  ExpectFormat("unheard-of", {"any text"}, {});
  ExpectSchema(R"({"format": "time", "pattern": "^\\d\\d:\\d\\d$"})", {R"("10:30")"},
               {R"("10:30:00Z")"});
}

TEST(SchemaTest, NumbersStayInTheirRange) {
  ExpectSchema(R"({"minimum": -1.5, "exclusiveMaximum": 20})", {"-1.50", "0", "19.999"},
               {"-1.51", "20", "20.0", "19.99999999999999999"});
  ExpectSchema(R"({"minimum": 0, "exclusiveMinimum": true})", {"0.001"}, {"0", "-0", "0.0"});
  ExpectSchema(R"({"type": "integer", "maximum": 9007199254740991})", {"9007199254740991", "-1"},
               {"9007199254740992"});
  ExpectSchema(R"({"multipleOf": 0.25, "maximum": 2})", {"1.75", "-3", "0.5"}, {"0.3", "2.25"});
  ExpectSchema(R"({"allOf": [{"multipleOf": 4}, {"multipleOf": 6}]})", {"24", "12.0"}, {"8", "18"});
  ExpectSchema(R"({"minimum": 1e25})", {"2" + std::string(25, '0')}, {"2"});
  ExpectSchema(R"({"type": "number", "not": {"type": "integer"}})", {"1.5"},
               {"1", "1.0", "0.99999999999999999"});
  ExpectStopsAtLastByte(
      SchemaMatcher(R"({"type": "integer", "minimum": 95, "maximum": 130, "multipleOf": 7})"),
      {"-", "0", "2", "13", "99", "98."});
}

TEST(SchemaTest, ConstantsMeetTheOtherKeywords) {
  ExpectSchema(R"({"enum": [1, 2.50, "é\"", "long", null, [1, {"a": true}]], "maxLength": 2})",
               {"1", "1.0", "2.5", R"("é\"")", R"("\u00e9\"")", "null", R"([1, {"a":true}])"},
               {R"("long")", "true", "[1]", R"([1,{"a":true,"b":1}])"});
}

TEST(SchemaTest, PropertiesComeInOrderAndNoOtherKeySpellsOne) {
  const std::string schema =
      R"({"properties": {"z": {"type": "integer"}, "é": {"type": "null"}}, "required": ["é", "r"]})";
  ExpectSchema(schema, {R"({"z":1,"é":null,"r":1})", R"({"é":null,"r":1,"zz":"x"})"},
               {R"({"é":null})", R"({"é":null,"r":1,"z":1})", R"({"é":null,"r":1,"\u007a":""})",
                R"({"é":null,"r":1,"\u00E9":1})"});
  ExpectTexts(SchemaMatcher(schema, /*closes_objects=*/true), {R"({"é":null,"r":{"any":1}})"},
              {R"({"é":null,"r":1,"zz":1})"});
  ExpectSchema(
      R"({"patternProperties": {"^a": {"minimum": 1}, "b$": {"maximum": 2}}, "additionalProperties": {"type": "null"},
                   "propertyNames": {"maxLength": 2}})",
      {R"({"ab":2,"a":9,"c":null})"},
      {R"({"ab":3})", R"({"ab":0})", R"({"c":1})", R"({"ccc":null})"});
}

// pydantic writes this for a union whose discriminator is a function.
TEST(SchemaTest, OverlappingBranchesMayShareAPropertyThatHasNoOpposite) {
  ExpectSchema(R"({"oneOf": [
      {"properties": {"kind": {"const": "a"}, "on": {"type": "string", "format": "date"}}},
      {"properties": {"kind": {"const": "b"}, "on": {"type": "string", "format": "date"}}}]})",
               {R"({"kind":"a","on":"2024-02-29"})", R"({"kind":"b"})"},
               {R"({"on":"2024-02-29"})", R"({"kind":"a","on":"x"})"});
}

TEST(SchemaTest, ARepeatedKeyDoesNotCountAsAProperty) {
  ExpectSchema(R"({"minProperties": 2, "maxProperties": 3})", {R"({"a":1,"b":1})"},
               {R"({"a":1,"a":1})", R"({"a":1,"\u0061":1})", R"({"a":1,"b":1,"c":1,"d":1})"});
  ExpectStopsAtLastByte(
      SchemaMatcher(R"({"properties": {"a": {}, "b": {}}, "required": ["b"], "maxProperties": 1})"),
      {"{\"a"});
}

TEST(SchemaTest, Arrays) {
  ExpectSchema(
      R"({"prefixItems": [{"type": "string"}], "items": {"type": "null"}, "minItems": 2, "maxItems": 3})",
      {R"(["a",null,null])"}, {R"(["a"])", "[null,null]", R"(["a",null,null,null])"});
  ExpectSchema(R"({"items": [{"const": 1}], "additionalItems": false})", {"[]", "[1]"}, {"[1,1]"});
  ExpectSchema(R"({"contains": {"const": 1}, "maxContains": 2})", {"[2,1,1]"},
               {"[]", "[2]", "[1,1,1.0]"});
  ExpectStopsAtLastByte(SchemaMatcher(R"({"contains": {"type": "null"}, "maxItems": 2})"),
                        {"[1,2"});
}

TEST(SchemaTest, UniqueItemsDifferAsValues) {
  ExpectSchema(R"({"uniqueItems": true})", {R"(["a","a ","ab", 1,12,1.5,[1, 2],[2,1]])"},
               {R"(["a","b","a"])", R"(["é","\u00e9"])", "[1,1.0]", "[0,-0]", "[[1,2],[1, 2]]",
                "[0.1,0.10000000000000001]"});
  ExpectStopsAtLastByte(
      SchemaMatcher(R"({"uniqueItems": true, "items": {"enum": ["red", "rose"]}})"),
      {R"(["red","re)", R"(["red","rose",)"});
  const Matcher objects = SchemaMatcher(R"({"uniqueItems": true, "items": {"anyOf": [
      {"properties": {"a": {"type": "boolean"}, "b": {"const": 1}}, "required": ["a", "b"]},
      {"properties": {"b": {"const": 1}, "a": {"const": true}}, "required": ["a", "b"]}]}})");
  ExpectStopsAtLastByte(objects, {R"([{"a":true,"b":1},{"a": t)", R"([{"a":true,"b":1},{"b)"});
}

TEST(SchemaTest, References) {
  ExpectSchema(
      R"({"properties": {"next": {"$ref": "#", "required": ["v"]}, "v": {"$ref": "#/$defs/a~1b%25"}},
                   "$defs": {"a/b%": {"$ref": "#small"}, "c": {"$anchor": "small", "maximum": 1},
                             "unused": {"pattern": "(", "$ref": "nowhere"}}})",
      {R"({"next":{"next":{"v":0},"v":1}})"}, {R"({"next":{}})", R"({"next":{"v":2}})"});
  ExpectSchema(
      R"({"$id": "https://a.example/x/y", "$ref": "../z", "definitions": {"z": {"$id": "/z", "type": "null"}}})",
      {"null"}, {"1"});
}

TEST(SchemaTest, Combinations) {
  ExpectSchema(
      R"({"allOf": [{"properties": {"a": {"minimum": 1}}}, {"properties": {"a": {"maximum": 2}, "b": {}}, "required": ["b"]}]})",
      {R"({"a":2,"b":0})"}, {R"({"a":3,"b":0})", R"({"a":0,"b":0})", R"({"a":2})"});
  ExpectSchema(R"({"oneOf": [{"type": "integer"}, {"minimum": 2}]})", {"1", "2.5", "null"},
               {"3", "3.0", "1.5"});
  ExpectSchema(R"({"not": {"enum": ["a", 1, null]}})", {R"("ab")", "1.5", "true"},
               {R"("a")", "1.0", "null"});
  ExpectSchema(
      R"({"if": {"properties": {"a": {"const": 1}}, "required": ["a"]}, "then": {"required": ["b"]}, "else": {"maxProperties": 1}})",
      {R"({"a":1,"b":1})", R"({"a":2})"}, {R"({"a":1})", R"({"a":2,"b":1})"});
  ExpectSchema(R"({"dependentRequired": {"a": ["b"]}})", {R"({"a":1,"b":1})", R"({"b":1})"},
               {R"({"a":1})"});
  ExpectSchema(R"({"discriminator": {"propertyName": "is"}, "type": "object", "oneOf": [
                   {"properties": {"is": {"const": "cat"}, "friend": {"$ref": "#"}}}, {"properties": {"is": {"const": "dog"}}}]})",
               {R"({"is":"cat","friend":{"is":"dog"}})"}, {"{}", R"({"is":"cow"})"});
}

TEST(SchemaTest, ALongOneOfOfConstantsIsWithinTheLimits) {
  std::string branches = R"({"const": "7"})";
  for (int i = 0; i < 1000; ++i) branches += fmt::format(R"(, {{"const": "{}", "title": "A"}})", i);
  ExpectSchema("{\"oneOf\": [" + branches + "]}", {R"("999")"}, {R"("7")", R"("1000")"});
}

TEST(SchemaTest, BranchesThatNothingFitsAreNeverEntered) {
  const Matcher matcher = SchemaMatcher(R"({"additionalProperties": false, "properties": {
      "a": {"not": {}}, "b": {"type": "integer", "minimum": 1.2, "maximum": 1.8},
      "c": {"type": "string", "pattern": "^(aa)*$", "minLength": 3, "maxLength": 3},
      "d": {"type": "array", "minItems": 1, "items": {"$ref": "#/properties/d"}}, "e": {"items": false}}})");
  ExpectStopsAtLastByte(matcher, {"{\"a", "{\"b", "{\"c", "{\"d", "{\"e\":[1", "{\"e\":[],"});
  ExpectSchemaRefused("false", "no text fits");
  GrammarBuilder builder;
  EXPECT_FALSE(builder.IsSatisfiable(builder.JsonObjectSchema(R"({"type": "string"})")));
}

TEST(SchemaTest, RefusalsNameTheKeywordAndItsPlace) {
  ExpectSchemaRefused(R"({"items": {"$dynamicRef": "#a"}})",
                      "#/items/$dynamicRef: $dynamicRef cannot be enforced");
  ExpectSchemaRefused(R"({"properties": {"a/b": {"not": {"multipleOf": 2}}}})",
                      "#/properties/a~1b/not: not cannot be enforced here, since it needs the "
                      "opposite of multipleOf");
  ExpectSchemaRefused(R"({"allOf": [{}], "unevaluatedProperties": false})",
                      "unevaluatedProperties cannot be enforced beside allOf");
  ExpectSchemaRefused(R"({"uniqueItems": true, "minItems": 3, "items": {"type": "boolean"}})",
                      "#: uniqueItems cannot be enforced");
  ExpectSchemaRefused(R"({"$ref": "https://a.example/b"})",
                      "#/$ref: expected a place in this schema");
  ExpectSchemaRefused(R"({"anyOf": [{"$ref": "#"}]})", "$ref leads back here");
  ExpectSchemaRefused(R"({"type": "dict"})", "#/type: expected one of null, boolean");
  ExpectSchemaRefused(R"({"minLength": -1})", "#/minLength: expected a count, got -1");
  ExpectSchemaRefused(R"({"pattern": "["})", "#/pattern: at byte 1");
  ExpectSchemaRefused("{", "expected JSON");
}

TEST(SchemaTest, SchemasPastTheLimitsAreRefused) {
  ExpectSchemaRefused(std::string(200, '['), "nested at most 128 deep");
  ExpectSchemaRefused(std::string(2 << 20, ' '), "at most 1048576 bytes");
  std::string choices = "{}";
  for (int i = 0; i < 30; ++i)
    choices +=
        fmt::format(R"(, {{"anyOf": [{{"required": ["a{0}"]}}, {{"required": ["b{0}"]}}]}})", i);
  ExpectSchemaRefused("{\"allOf\": [" + choices + "]}", "at most 4096 alternatives");
}

}  // namespace
}  // namespace paddle_lite::grammar
