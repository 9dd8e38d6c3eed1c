// The bytes of image files, for tests to write.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace paddle_lite {

// `values` has one to four bytes for each pixel: grey, grey and alpha, RGB, or RGBA.
std::string PngFile(int height, int width, const std::vector<uint8_t>& values);

// The same with 16 bits a channel.
std::string Png16File(int height, int width, const std::vector<uint16_t>& values);

// An Exif block that holds only an orientation, as the eXIf chunk of a PNG stores it.
std::string ExifBlock(int orientation);

// `values` is grey, RGB, or CMYK as a JPEG stores it. `orientation` is Exif's; 0 leaves that out.
std::string JpegFile(int height, int width, const std::vector<uint8_t>& values, int orientation = 0,
                     bool progressive = false);

// `count` pixels of one colour.
std::vector<uint8_t> PixelsOf(const std::vector<uint8_t>& colour, int count);

}  // namespace paddle_lite
