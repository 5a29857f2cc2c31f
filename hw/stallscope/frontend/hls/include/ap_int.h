// ap_int, ap_uint, ap_fixed and ap_ufixed: numbers of any width, which compute what those of Vitis HLS do.
#pragma once

// Libraries test these to learn whether the types exist.
#define __AP_INT_H__
#define __AP_FIXED_H__

// Users' code relies on getting these from here.
#include <assert.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifndef __SYNTHESIS__
#include <cassert>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iomanip>
#include <iostream>
#include <limits>
#include <math.h>
#include <sstream>
#include <string>
#endif

#include "stallscope/ap_classes.h"
#include "stallscope/ap_operators.h"
