#pragma once

#include "model/body_decoder.h"
#include "sources/capture/captured_code.h"

#include <memory>

namespace r2rscope {

std::unique_ptr<BodyDecoder> make_capture_decoder(const CapturedCode& capture);

} // namespace r2rscope
