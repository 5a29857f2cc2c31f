// Code that includes one of the two headers often uses the other's types, so both give everything.
#pragma once

#include "ap_int.h"
