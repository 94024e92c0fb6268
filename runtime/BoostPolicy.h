#pragma once

#include <boost/math/policies/policy.hpp>

namespace talus::runtime {

/// Makes Boost.Math give NaN and infinities, as the C library does, where it would throw.
using QuietPolicy =
    boost::math::policies::policy<boost::math::policies::domain_error<boost::math::policies::ignore_error>,
                                  boost::math::policies::pole_error<boost::math::policies::ignore_error>,
                                  boost::math::policies::overflow_error<boost::math::policies::ignore_error>,
                                  boost::math::policies::rounding_error<boost::math::policies::ignore_error>,
                                  boost::math::policies::evaluation_error<boost::math::policies::ignore_error>>;

/// Likewise, and with no detour through `long double`, which is slow.
using InDoubles = boost::math::policies::normalise<QuietPolicy, boost::math::policies::promote_double<false>>::type;

} // namespace talus::runtime
