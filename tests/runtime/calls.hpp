// Short ways for a test to call the C API.
#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "tests/runtime/thread_host.hpp"

namespace openhcoll::testing {

using Doubles = std::vector<double>;

inline openhcoll_status run(openhcoll_context* context, const openhcoll_collective& collective) {
  return openhcoll_run(context, &collective);
}

/// Null if it is declined.
inline openhcoll_request* start(openhcoll_context* context,
                                const openhcoll_collective& collective) {
  openhcoll_request* request = nullptr;
  EXPECT_GE(openhcoll_start(context, &collective, &request), OPENHCOLL_OK);
  return request;
}

inline void finish(openhcoll_request* request) {
  EXPECT_EQ(openhcoll_wait(request), OPENHCOLL_OK);
  openhcoll_request_free(request);
}

}  // namespace openhcoll::testing
