// ap_int, ap_uint, ap_fixed and ap_ufixed: numbers of any width, which compute what those of Vitis HLS do.
#pragma once

// Libraries test these to learn whether the types exist.
#define __AP_INT_H__
#define __AP_FIXED_H__

// Users' code relies on getting these from here.
#include <cassert>
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <math.h>
#ifndef __SYNTHESIS__
#include <algorithm>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <string>
#elif __has_include(<__algorithm/min.h>)
// The headers above take ten times as long to read as all the rest, and a design needs only these parts of them.
#include <__algorithm/max.h>
#include <__algorithm/min.h>
#include <__utility/swap.h>
#endif

#include "stallscope/ap_classes.h"
#include "stallscope/ap_operators.h"
