#include "arch/x86/gc_codes.h"

#include <algorithm>

namespace r2rscope::x86 {

const std::array<ShortHeader, 128>& common_headers() {
  constexpr uint32_t di = GcHeader::saves_edi;
  constexpr uint32_t si = GcHeader::saves_esi;
  constexpr uint32_t bx = GcHeader::saves_ebx;
  constexpr uint32_t bp = GcHeader::saves_ebp;
  constexpr uint32_t framed = GcHeader::ebp_frame;
  constexpr uint32_t anywhere = GcHeader::interruptible;
  constexpr uint32_t security = GcHeader::security_object;
  constexpr uint32_t handlers = GcHeader::handlers;
  constexpr uint32_t tracked = ShortHeader::has_lifetimes;
  static constexpr auto headers = std::to_array<ShortHeader>({
      {0, 1, 2, 0, 0, 0, 0},
      {0, 1, 3, 0, 0, 0, 0},
      {0, 1, 4, 0, 0, 0, 0},
      {0, 1, 6, 0, 0, 0, 0},
      {0, 3, 3, 1, 0, 0, 0},
      {0, 3, 3, 1, 0, 1, 0},
      {0, 3, 3, 2, 0, 0, 0},
      {0, 3, 3, 2, 0, 1, 0},
      {0, 3, 3, 2, 0, 2, 0},
      {0, 3, 3, 3, 0, 0, 0},
      {0, 3, 3, 4, 0, 0, 0},
      {0, 3, 3, 4, 0, 1, 0},
      {1, 0, 0, 0, 1, 0, tracked},
      {1, 0, 0, 1, 1, 0, tracked},
      {1, 2, 2, 0, 1, 0, tracked},
      {1, 2, 2, 0, 0, 0, si},
      {1, 2, 3, 0, 1, 0, 0},
      {1, 2, 3, 0, 0, 0, bx},
      {1, 2, 3, 0, 0, 0, si},
      {1, 2, 4, 0, 0, 0, si},
      {1, 2, 6, 0, 0, 0, si},
      {1, 4, 3, 1, 0, 0, si},
      {1, 4, 3, 1, 0, 1, si},
      {1, 4, 3, 2, 0, 0, si},
      {1, 4, 3, 2, 0, 2, si},
      {1, 4, 4, 1, 0, 0, si},
      {2, 3, 2, 0, 1, 0, si | tracked},
      {2, 3, 2, 0, 0, 0, si | bx},
      {2, 3, 2, 0, 0, 0, di | si},
      {2, 3, 2, 0, 0, 0, di | si | anywhere},
      {2, 3, 3, 0, 1, 0, si},
      {2, 3, 3, 0, 1, 0, si | tracked},
      {2, 3, 3, 0, 0, 0, si | bx},
      {2, 3, 3, 0, 0, 0, di | si},
      {2, 3, 4, 0, 0, 0, di | si},
      {2, 3, 6, 0, 0, 0, di | si},
      {2, 5, 2, 1, 0, 0, di | si},
      {2, 5, 2, 2, 0, 0, di | si},
      {2, 5, 3, 1, 0, 0, di | si},
      {2, 5, 3, 1, 0, 1, di | si},
      {2, 5, 3, 2, 0, 0, di | si},
      {2, 5, 3, 2, 0, 1, di | si},
      {2, 5, 3, 2, 0, 2, di | si},
      {2, 6, 3, 0, 1, 0, di | si | bx | bp | anywhere | tracked},
      {2, 7, 2, 0, 0, 0, di | si | bx | bp | framed | handlers | tracked},
      {2, 7, 3, 0, 1, 0, di | si | bx | bp | framed | handlers | tracked},
      {3, 4, 2, 0, 1, 0, di | si},
      {3, 4, 2, 0, 0, 0, di | si | bx},
      {3, 4, 3, 0, 1, 0, di | si},
      {3, 4, 3, 0, 0, 0, di | si | bx},
      {3, 4, 4, 0, 1, 0, di | si},
      {3, 4, 4, 0, 0, 0, di | si | bx},
      {3, 6, 2, 1, 0, 0, di | si | bx},
      {3, 6, 2, 2, 0, 0, di | si | bx},
      {3, 6, 3, 1, 0, 0, di | si | bx},
      {3, 6, 3, 1, 0, 1, di | si | bx},
      {3, 6, 3, 2, 0, 0, di | si | bx},
      {3, 6, 3, 2, 0, 2, di | si | bx},
      {3, 6, 4, 1, 0, 0, di | si | bx},
      {3, 8, 2, 0, 9, 2, di | si | bx | bp | anywhere | tracked},
      {4, 5, 2, 0, 1, 0, di | si | bx},
      {4, 5, 2, 0, 0, 0, di | si | bx | bp},
      {4, 5, 3, 0, 1, 0, di | si | bx},
      {4, 5, 3, 0, 0, 0, di | si | bx | bp},
      {4, 5, 4, 0, 0, 0, di | si | bx | bp},
      {4, 7, 2, 1, 0, 0, di | si | bx | bp},
      {4, 7, 2, 2, 0, 0, di | si | bx | bp},
      {4, 7, 3, 1, 0, 0, di | si | bx | bp},
      {4, 7, 3, 1, 0, 1, di | si | bx | bp},
      {4, 7, 3, 2, 0, 0, di | si | bx | bp},
      {5, 4, 3, 0, 0, 0, di | si | bx | anywhere},
      {5, 6, 2, 0, 1, 0, di | si | bx | bp},
      {5, 6, 3, 0, 2, 0, di | si},
      {5, 6, 3, 0, 4, 0, di | si},
      {5, 6, 3, 0, 1, 0, di | si | bx | bp},
      {5, 6, 3, 0, 1, 0, di | si | bx | bp | tracked},
      {5, 6, 3, 1, 1, 0, di | si | bx | bp | tracked},
      {5, 6, 3, 2, 1, 0, di | si | bx | bp},
      {5, 8, 3, 1, 1, 0, di | si | bx | bp},
      {6, 0, 0, 0, 0, 0, di | si | bx | bp | framed},
      {6, 0, 0, 0, 0, 0, di | si | bx | bp | framed | anywhere},
      {6, 4, 2, 0, 2, 0, bp | framed | tracked},
      {6, 4, 3, 0, 2, 0, bp | framed | tracked},
      {6, 6, 2, 0, 1, 0, di | si | bp | framed},
      {6, 6, 3, 0, 1, 0, di | si | bp | framed},
      {6, 7, 3, 0, 2, 0, di | si | bx},
      {7, 4, 2, 0, 0, 0, di | si | bx | anywhere},
      {7, 5, 2, 0, 3, 0, si | bp | framed | tracked},
      {7, 5, 2, 0, 5, 0, si | bp | framed | tracked},
      {7, 8, 2, 0, 3, 0, di | si | bx | bp | tracked},
      {7, 8, 3, 0, 2, 0, di | si | bx | bp},
      {7, 8, 3, 0, 2, 0, di | si | bx | bp | tracked},
      {7, 8, 4, 0, 3, 0, di | si | bx | bp | tracked},
      {7, 10, 2, 2, 6, 1, di | si | bx | bp | tracked},
      {7, 10, 3, 1, 2, 0, di | si | bx | bp},
      {7, 10, 3, 1, 2, 1, di | si | bx | bp | tracked},
      {7, 10, 3, 2, 2, 0, di | si | bx | bp},
      {7, 10, 3, 2, 3, 0, di | si | bx | bp | tracked},
      {8, 3, 3, 0, 1, 1, si},
      {8, 6, 3, 0, 2, 0, di | si | bp | framed},
      {9, 4, 3, 0, 1, 1, di | si},
      {9, 7, 3, 0, 2, 0, di | si | bx | bp | framed},
      {9, 7, 3, 0, 0, 0, di | si | bx | bp | framed | handlers | tracked},
      {10, 5, 3, 0, 4, 1, si},
      {10, 5, 3, 0, 1, 1, di | si | bx},
      {11, 6, 3, 0, 4, 1, di | si},
      {12, 5, 3, 0, 1, 0, si | bp | framed | security},
      {13, 8, 2, 0, 9, 0, di | si | bx | bp | anywhere | tracked},
      {13, 8, 3, 0, 2, 1, di | si | bx | bp},
      {13, 10, 2, 2, 6, 1, di | si | bx | bp | anywhere | tracked},
      {14, 7, 3, 0, 1, 0, di | si | bx | bp | framed | anywhere | tracked},
      {16, 7, 2, 0, 4, 0, di | si | bx | bp | framed | handlers | tracked},
      {16, 7, 3, 0, 0, 0, di | si | bx | bp | framed | handlers | tracked},
      {16, 7, 3, 0, 1, 0, di | si | bx | bp | framed | handlers | tracked},
      {16, 7, 3, 0, 3, 0, di | si | bx | bp | framed | handlers},
      {16, 7, 3, 0, 4, 0, di | si | bx | bp | framed | handlers},
      {16, 7, 3, 0, 4, 0, di | si | bx | bp | framed | handlers | tracked},
      {16, 7, 3, 0, 5, 0, di | si | bx | bp | framed | handlers | tracked},
      {16, 7, 3, 0, 6, 0, di | si | bx | bp | framed | handlers | tracked},
      {16, 7, 4, 0, 4, 0, di | si | bx | bp | framed | handlers | tracked},
      {16, 9, 3, 1, 4, 1, di | si | bx | bp | framed | handlers | tracked},
      {16, 9, 3, 2, 4, 1, di | si | bx | bp | framed | handlers | tracked},
      {19, 7, 3, 0, 5, 0, di | si | bx | bp | framed | anywhere | handlers | tracked},
      {24, 7, 3, 0, 5, 0, di | si | bx | bp | framed | handlers | tracked},
      {45, 9, 3, 1, 0, 0, di | si | bx | bp | framed},
      {51, 7, 2, 0, 13, 0, di | si | bx | bp | framed | tracked},
      {51, 7, 3, 0, 1, 0, di | si | bx | bp | framed | tracked},
      {51, 7, 3, 0, 11, 0, di | si | bx | bp | framed},
  });
  return headers;
}

const std::array<CommonCall, 80>& common_calls() {
  static constexpr auto calls = std::to_array<CommonCall>({
      {10, 2, 0}, {12, 2, 0}, {12, 2, 1}, {10, 3, 0}, {12, 3, 0},  {14, 2, 0}, {16, 2, 0},  {11, 2, 0}, {13, 2, 0},
      {8, 2, 0},  {12, 3, 1}, {17, 2, 0}, {14, 3, 0}, {18, 2, 0},  {16, 3, 0}, {17, 3, 0},  {10, 2, 1}, {10, 1, 0},
      {15, 2, 0}, {19, 2, 0}, {8, 3, 0},  {21, 2, 0}, {13, 2, 1},  {12, 1, 0}, {13, 3, 0},  {35, 2, 0}, {27, 2, 0},
      {20, 2, 0}, {15, 3, 0}, {10, 7, 0}, {9, 2, 0},  {18, 3, 0},  {22, 2, 0}, {7, 2, 0},   {9, 3, 0},  {12, 7, 0},
      {12, 6, 0}, {14, 1, 0}, {26, 2, 0}, {24, 2, 0}, {23, 2, 0},  {31, 2, 0}, {19, 3, 0},  {10, 6, 0}, {14, 6, 0},
      {8, 2, 1},  {11, 3, 0}, {10, 3, 1}, {7, 1, 0},  {19, 1, 0},  {9, 3, 1},  {25, 2, 0},  {17, 7, 0}, {33, 2, 0},
      {13, 2, 2}, {16, 1, 0}, {15, 6, 0}, {20, 3, 0}, {12, 5, 0},  {8, 3, 1},  {32, 2, 0},  {16, 7, 0}, {15, 1, 0},
      {30, 2, 0}, {12, 4, 0}, {22, 3, 0}, {18, 6, 0}, {34, 2, 0},  {29, 2, 0}, {12, 15, 0}, {14, 7, 0}, {10, 4, 0},
      {9, 2, 1},  {16, 6, 0}, {21, 3, 0}, {10, 1, 1}, {10, 11, 0}, {12, 6, 1}, {9, 7, 0},   {7, 3, 0},
  });
  return calls;
}

CallPlan plan_call(const PointerEvent& event, uint32_t distance) {
  const CallSite& call = event.call;
  if (!call.listed_arguments.empty()) {
    return {0, esp_code::listed_call};
  }
  constexpr uint32_t too_far = 0xff;
  CallPlan nearest{too_far};
  uint8_t code = esp_code::common_call;
  for (const CommonCall& common : common_calls()) {
    if (common.registers == call.registers && common.popped == event.count && call.arguments == 0 &&
        common.distance <= distance && distance - common.distance < nearest.skip) {
      nearest = {distance - common.distance, code};
    }
    ++code;
  }
  if (nearest.skip != too_far) {
    return nearest;
  }
  const auto& distances = esp_code::small_call_distances;
  if (event.count > 7 || call.arguments > 7 || distance < distances.front()) {
    return {distance, static_cast<uint8_t>(esp_code::call | call.registers)};
  }
  const bool is_exact = std::ranges::binary_search(distances, distance);
  const uint32_t covered = distance > distances.back() ? distances.back() : distances.front();
  return {is_exact ? 0 : distance - covered, static_cast<uint8_t>(esp_code::small_call | call.registers)};
}

} // namespace r2rscope::x86
