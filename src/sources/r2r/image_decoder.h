#pragma once

#include "model/body_decoder.h"
#include "sources/r2r/image.h"

#include <memory>

namespace r2rscope {

std::unique_ptr<BodyDecoder> make_image_decoder(const R2rImage& image);

} // namespace r2rscope
